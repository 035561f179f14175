// A fiber: a call stack that can be suspended and resumed. The emulator runs each CUDA thread on one.
#pragma once

#include <sanitizer/common_interface_defs.h>

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>

namespace acerlab::emulator {

/// Uses Boost.Context's low-level switch, so that one fiber can jump directly to the next.
class Fiber {
 public:
  /// Represents the calling thread's own stack.
  Fiber() = default;
  /// Allocates a new stack, which calls `body` when first resumed. `body` must never return.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Suspends this fiber, which must be the running one, until another switches back. It is inlined into the
  /// kernels because a switch takes 7 ns, and each mispredicted function return after it another 11.
  [[gnu::always_inline]] void switch_to(Fiber& next) {
    if (&next == this) return;
    next_ = &next;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&fake_stack_, next.bottom_, next.size_);
#endif
    arrive(boost::context::detail::jump_fcontext(next.context_, this));
  }

 private:
  static void start(boost::context::detail::transfer_t from);

  [[gnu::always_inline]] void arrive(boost::context::detail::transfer_t from) {
    Fiber& previous = *static_cast<Fiber*>(from.data);
    previous.context_ = from.fctx;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack_, &previous.bottom_, &previous.size_);
#endif
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  boost::context::stack_context stack_;
  void (*body_)() = nullptr;
  Fiber* next_ = nullptr;

  // AddressSanitizer needs these at each switch.
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  [[maybe_unused]] void* fake_stack_ = nullptr;
};

}  // namespace acerlab::emulator
