// Device memory, and the arena in which a recorded step keeps its own.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "engine/device.h"

namespace acerlab {

using Memory = std::shared_ptr<std::byte>;

/// Uninitialised, and aligned to a cache line at least.
Memory allocate(Device device, std::size_t bytes);

/// All that this thread has ever allocated, freed or not. Differences of it measure what something takes.
std::size_t bytes_allocated();

/// From now on new memory has every bit set, which is NaN as a float, so that a read of it shows. For tests.
void poison_new_memory();

/// Holds all the memory that a recording's launches point to. Launches run in order, so a temporary that
/// dies while the step is being recorded can serve a later one, which keeps the step small and in cache.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  explicit Arena(Device device) : device_(device) {}

  /// A block that comes back here when its last user lets go.
  Memory borrow(std::size_t bytes);
  /// Keeps a block alive, unless it is borrowed from here.
  void keep(const Memory& memory);

 private:
  struct Loan;

  Device device_;
  std::mutex mutex_;  // of free_: a garbage collector may let go of a tensor on any thread
  std::multimap<std::size_t, Memory> free_;
  std::set<Memory, std::owner_less<>> kept_;
};

}  // namespace acerlab
