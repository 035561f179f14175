// Allocates device memory, and pools it for recorded steps (engine/recording.h).
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "engine/device.h"
#include "engine/storage.h"

namespace acerlab {

using Memory = std::shared_ptr<std::byte>;

/// Returns uninitialised memory, aligned to at least a cache line.
Memory allocate(Device device, std::size_t bytes);

/// Returns the total that this thread has allocated, ignoring frees. Subtract two readings to measure a cost.
std::size_t bytes_allocated();

/// For tests: sets every bit of later allocations (NaN as a float), which exposes uninitialised reads.
void poison_new_memory();

/// Owns the memory that a recording's hand-written ops point to, and its inputs. Those ops need addresses
/// while the step is recorded, before its memory can be planned, so a block is simply reused once it has been
/// freed.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  explicit Arena(Device device) : device_(device) {}

  /// Returns a block that goes back to this arena when its last reference is dropped. It has been free
  /// since before the time `needed_from`.
  Memory borrow(std::size_t bytes, Moment needed_from);
  /// Keeps a block alive, unless it is borrowed from here.
  void keep(const Memory& memory);

 private:
  struct Loan;

  Device device_;
  std::mutex mutex_;  // guards free_, since a garbage collector may free a tensor on any thread
  std::map<std::pair<std::size_t, Moment>, Memory> free_;  // by size, and then by the time of its return
  std::set<Memory, std::owner_less<>> kept_;
};

}  // namespace acerlab
