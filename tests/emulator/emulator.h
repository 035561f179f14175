// Lets tests configure and inspect the CUDA emulator, which runs kernels on the CPU (docs/testing.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace acerlab::emulator {

/// The order in which blocks, and the threads of a block, are scheduled. A thread runs until it must wait.
enum class Order { kForward, kReverse, kRandom };

/// Also reseeds the random order, so that it is repeatable.
void set_order(Order order);

/// The properties that the emulated GPU reports and enforces. The defaults are an H100's.
struct Card {
  /// The compute capability. Below 75 no kernel runs; below 80 `cp.async` and TF32 or bfloat16 `mma` fail.
  int architecture = 90;
  int multiprocessors = 132;
  std::size_t shared_bytes = 227 << 10;              ///< the shared memory limit per block
  std::size_t memory_bytes = std::size_t{16} << 30;  ///< the default is also the emulator's maximum
};
/// This weak symbol is null in programs that do not link the emulator.
[[gnu::weak]] void set_card(const Card& chosen);

/// Counts of runtime calls since the program started.
struct Counters {
  std::int64_t allocations = 0;
  std::int64_t host_waits = 0;
  std::int64_t kernel_launches = 0;  ///< direct launches only, not kernels within a graph
  std::int64_t graph_launches = 0;
  std::size_t latest_shared_bytes = 0;  ///< the dynamic shared memory of the most recent launch
};
Counters counters();

/// Returns the NVTX ranges that `work` opens on this thread, as in "update(adam())". Weak, like set_card.
[[gnu::weak]] std::string ranges_of(const std::function<void()>& work);

}  // namespace acerlab::emulator
