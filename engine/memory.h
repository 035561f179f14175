// Allocates device memory, and pools it for recorded steps (engine/recording.h).
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "engine/device.h"

namespace acerlab {

using Memory = std::shared_ptr<std::byte>;

/// Returns uninitialised memory, aligned to at least a cache line.
Memory allocate(Device device, std::size_t bytes);

/// Returns the total that this thread has allocated, ignoring frees. Subtract two readings to measure a cost.
std::size_t bytes_allocated();

/// For tests: sets every bit of later allocations (NaN as a float), which exposes uninitialised reads.
void poison_new_memory();

/// Owns all the memory that a recording's launches point to. Launches run in order, so a temporary that is
/// freed during recording can be reused by a later one, which keeps the step small and in cache.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  explicit Arena(Device device) : device_(device) {}

  /// Returns a block that goes back to this arena when its last reference is dropped.
  Memory borrow(std::size_t bytes);
  /// Keeps a block alive, unless it is borrowed from here.
  void keep(const Memory& memory);

 private:
  struct Loan;

  Device device_;
  std::mutex mutex_;  // guards free_, since a garbage collector may free a tensor on any thread
  std::multimap<std::size_t, Memory> free_;
  std::set<Memory, std::owner_less<>> kept_;
};

}  // namespace acerlab
