#include "tests/emulator/memory.h"

#include <fmt/core.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <string_view>
#include <system_error>

#include "tests/emulator/fault.h"

namespace acerlab::emulator {
namespace {

constexpr std::size_t kHugePage = 2 << 20;
constexpr int kNan = 0xff;
// The guard pattern is also a NaN, but differs from kNan, so copying uninitialised memory cannot forge it.
constexpr std::uint32_t kGuard = 0xffffa5a5;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }
std::size_t footprint(std::size_t bytes) { return round_up(bytes, 256) + 2 * Guarded::kGuardBytes; }

/// Writes the guard pattern, and returns whether it was already there.
[[gnu::no_sanitize_address]] bool write_guard(std::byte* guard) {
  std::byte changed{};
  for (std::size_t i = 0; i < Guarded::kGuardBytes; ++i) {
    const auto pattern = static_cast<std::byte>(kGuard >> i % sizeof kGuard * 8);
    changed |= guard[i] ^ pattern;
    guard[i] = pattern;
  }
  return changed == std::byte{};
}

struct sigaction earlier_handler;

/// Prints a hint and restores the previous handler, which runs when the faulting instruction is retried.
void on_segmentation_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  constexpr std::string_view kMessage =
      "emulator: the host touched device memory, or a kernel went far outside its own\n";
  if (DeviceMemory::instance().contains(info->si_addr)) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  }
  sigaction(SIGSEGV, &earlier_handler, nullptr);
}

/// Linux maps programs, heaps and stacks above 2^46. A stride or a pair of ints rarely falls there.
bool is_host_address(std::uintptr_t word) {
  if (word >> 46U == 0 || word >> 48U != 0) return false;
  unsigned char resident = 0;
  return mincore(std::bit_cast<void*>(word - word % getpagesize()), 1, &resident) == 0;
}

}  // namespace

Guarded::Guarded(std::byte* data, std::size_t bytes) : data_(data), size_(bytes) {
  ASAN_POISON_MEMORY_REGION(data - kGuardBytes, bytes + 2 * kGuardBytes);
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  fill_with_nan();
  intact();
}

Guarded::~Guarded() { ASAN_POISON_MEMORY_REGION(data_, size_); }

void Guarded::fill_with_nan() const { std::memset(data_, kNan, size_); }

bool Guarded::intact() const {
  const bool before = write_guard(data_ - kGuardBytes);
  return write_guard(data_ + size_) && before;
}

DeviceMemory& DeviceMemory::instance() {
  static auto* memory = new DeviceMemory;  // never destroyed, since static tensors may outlive it
  return *memory;
}

DeviceMemory::DeviceMemory() {
  void* range =
      mmap(nullptr, kCapacity + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "emulator: mmap");
  base_ = std::bit_cast<std::byte*>(round_up(std::bit_cast<std::uintptr_t>(range), kHugePage));
  madvise(base_, kCapacity, MADV_HUGEPAGE);  // huge pages make mprotect, which is linear in pages, faster

  struct sigaction handler {};
  handler.sa_sigaction = on_segmentation_fault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &handler, &earlier_handler);
}

void DeviceMemory::protect(int protection) const { mprotect(base_, round_up(used_, kHugePage), protection); }

DeviceMemory::Access::Access() {
  if (instance().accesses_++ == 0) instance().protect(PROT_READ | PROT_WRITE);
}

DeviceMemory::Access::~Access() {
  if (--instance().accesses_ == 0) instance().protect(PROT_NONE);
}

void* DeviceMemory::allocate(std::size_t bytes) {
  std::byte* start = base_ + used_;
  if (const auto spare = free_.extract(footprint(bytes))) {
    start = spare.mapped();
  } else if (bytes > kCapacity || footprint(bytes) > kCapacity - used_) {
    throw Fault(cudaErrorMemoryAllocation, "out of memory");
  } else {
    used_ += footprint(bytes);
  }
  const Access access;
  std::byte* data = start + Guarded::kGuardBytes;
  allocations_.try_emplace(data, data, bytes);
  live_bytes_ += bytes;
  return data;
}

std::size_t DeviceMemory::release(void* memory) {
  const auto allocation = allocations_.extract(static_cast<std::byte*>(memory));
  if (!allocation) throw Fault(cudaErrorInvalidValue, "freeing what was not allocated");
  free_.emplace(footprint(allocation.mapped().size()), allocation.mapped().data() - Guarded::kGuardBytes);
  live_bytes_ -= allocation.mapped().size();
  return allocation.mapped().size();
}

bool DeviceMemory::contains(const void* address) const {
  return std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(base_) < kCapacity;
}

const Guarded& DeviceMemory::find(const void* address, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(address);
  if (const auto after = allocations_.upper_bound(first); after != allocations_.begin()) {
    const Guarded& allocation = std::prev(after)->second;
    if (first + bytes <= allocation.data() + allocation.size()) return allocation;
  }
  throw Fault(cudaErrorIllegalAddress,
              fmt::format("{} bytes at {} are in no live device allocation", bytes, address));
}

void DeviceMemory::refuse_host_pointers(std::span<const std::uintptr_t> words) const {
  for (const std::uintptr_t word : words) {
    if (!contains(std::bit_cast<void*>(word)) && is_host_address(word)) {
      throw Fault(cudaErrorIllegalAddress, fmt::format("an argument holds the host pointer {:#x}", word));
    }
  }
}

}  // namespace acerlab::emulator
