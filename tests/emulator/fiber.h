// A stack that can be left and resumed.
#pragma once

#include <sanitizer/common_interface_defs.h>

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>

namespace acerlab::emulator {

/// It stands on Boost's bare context switch, so that one fiber can pass straight to the next.
class Fiber {
 public:
  /// The calling thread's own stack.
  Fiber() = default;
  /// A new stack, which calls `body` when first resumed. `body` never returns.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Leaves this fiber, which is the running one. Returns when another switches back to it. A switch
  /// takes 7 ns, and each return after it, being mispredicted, 11 more: so it is inlined into the kernels.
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

  // What AddressSanitizer must be told at a switch.
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  [[maybe_unused]] void* fake_stack_ = nullptr;
};

}  // namespace acerlab::emulator
