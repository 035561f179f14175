#include "tests/emulator/fiber.h"

#include <sanitizer/asan_interface.h>

#include <boost/context/protected_fixedsize_stack.hpp>

namespace acerlab::emulator {
namespace {

namespace context = boost::context;

constexpr std::size_t kStackBytes = 256 << 10;

/// Returns a varying offset, since stacks that all began at a page boundary would share a few cache sets.
std::size_t stagger() {
  static std::size_t made = 0;
  return made++ * 11 % 64 * 64;
}

}  // namespace

Fiber::Fiber(void (*body)())
    : stack_(context::protected_fixedsize_stack(kStackBytes).allocate()),
      body_(body),
      bottom_(static_cast<char*>(stack_.sp) - kStackBytes),
      size_(kStackBytes) {
  const std::size_t offset = stagger();
  context_ = context::detail::make_fcontext(static_cast<char*>(stack_.sp) - offset, size_ - offset, start);
}

Fiber::~Fiber() {
  if (body_ == nullptr) return;
  ASAN_UNPOISON_MEMORY_REGION(bottom_, size_);  // its stack frames were never unwound
  context::protected_fixedsize_stack(kStackBytes).deallocate(stack_);
}

void Fiber::start(context::detail::transfer_t from) {
  Fiber& self = *static_cast<Fiber*>(from.data)->next_;
  self.arrive(from);
  self.body_();
}

}  // namespace acerlab::emulator
