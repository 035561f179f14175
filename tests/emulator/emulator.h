// What tests may set and read of the emulator. Only the emulated programs link it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace acerlab::emulator {

/// The order in which blocks, and the threads of a block, take their turns. A thread runs until it must wait.
enum class Order { kForward, kReverse, kRandom };

/// Random orders start again from a fixed seed.
void set_order(Order order);

/// What the emulated GPU says of itself, and holds launches to. The defaults are an H100's.
struct Card {
  int architecture =
      90;  ///< before 75 no kernel runs; before 80 there is no `cp.async`, and no `mma` of TF32 or bfloat16
  int multiprocessors = 132;
  std::size_t shared_bytes = 227 << 10;              ///< the most for one block
  std::size_t memory_bytes = std::size_t{16} << 30;  ///< which is also the most that the emulator has
};
/// Null in any other program.
[[gnu::weak]] void set_card(const Card& chosen);

/// Totals since the program began.
struct Counters {
  std::int64_t allocations = 0;
  std::int64_t host_waits = 0;
  std::int64_t kernel_launches = 0;  ///< made by the host, so not those that a graph replays
  std::int64_t graph_launches = 0;
  std::size_t latest_shared_bytes =
      0;  ///< the dynamic shared memory of the latest kernel that any thread launched
};
Counters counters();

/// The NVTX ranges that `work` opens on this thread, such as "update(adam())". Null in any other program.
[[gnu::weak]] std::string ranges_of(const std::function<void()>& work);

}  // namespace acerlab::emulator
