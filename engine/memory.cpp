#include "engine/memory.h"

#include <algorithm>
#include <new>

#include "kernels/cuda/runtime.h"

namespace acerlab {
namespace {

constexpr std::byte kPoison{0xff};
bool poisoning = false;
thread_local std::size_t allocated = 0;

}  // namespace

void poison_new_memory() { poisoning = true; }

std::size_t bytes_allocated() { return allocated; }

Memory allocate(Device device, std::size_t bytes) {
  allocated += bytes;
  if (device.is_cuda()) {
    const kernels::Stream stream = device.stream();
    bytes = std::max<std::size_t>(bytes, 1);
    void* memory = kernels::cuda::allocate(stream, bytes);
    if (poisoning) kernels::cuda::fill(stream, memory, kPoison, bytes);
    return {static_cast<std::byte*>(memory),
            [stream](std::byte* block) { kernels::cuda::release(stream, block); }};
  }
  static constexpr std::align_val_t kCacheLine{64};
  auto* memory = static_cast<std::byte*>(operator new(bytes, kCacheLine));
  if (poisoning) std::fill_n(memory, bytes, kPoison);
  return {memory, [](std::byte* block) { operator delete(block, kCacheLine); }};
}

/// The deleter of a borrowed block. If the arena is already gone, the block is simply freed.
struct Arena::Loan {
  std::weak_ptr<Arena> lender;
  std::size_t bytes;
  Memory block;

  void operator()(std::byte* /*unused*/) {
    if (const auto arena = lender.lock()) {
      const std::lock_guard lock(arena->mutex_);
      arena->free_.emplace(std::pair(bytes, next_moment()), block);
    }
    block.reset();
  }
};

Memory Arena::borrow(std::size_t bytes, Moment needed_from) {
  const std::lock_guard lock(mutex_);
  const auto oldest = free_.lower_bound({bytes, 0});
  const bool fits = oldest != free_.end() && oldest->first < std::pair(bytes, needed_from);
  const Memory block = fits ? std::move(free_.extract(oldest).mapped()) : allocate(device_, bytes);
  return {block.get(), Loan{weak_from_this(), bytes, block}};
}

void Arena::keep(const Memory& memory) {
  const auto* loan = std::get_deleter<Loan>(memory);
  if (loan == nullptr || loan->lender.lock().get() != this) kept_.insert(memory);
}

}  // namespace acerlab
