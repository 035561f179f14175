// A stack that can be left and resumed.
#pragma once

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

  /// Leaves this fiber, which is the running one. Returns when another switches back to it.
  void switch_to(Fiber& next);

 private:
  static void start(boost::context::detail::transfer_t from);
  void arrive(boost::context::detail::transfer_t from);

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
