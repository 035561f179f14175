// The history of a block of memory, which all the tensors that view it share. It lets autodiff notice that a
// value has been overwritten, and a read notice that a recorded step has not run yet.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "engine/dependence.h"

namespace acerlab {

/// Each call returns a later moment than the last, on any thread.
Moment next_moment();

/// When a recording was last replayed, or 0 if it never has been.
using LastReplay = std::shared_ptr<std::atomic<Moment>>;

struct Storage {
  /// Where its first values come from.
  enum class Source { kOp, kHost, kOtherLibrary };

  Storage(Source from, std::span<std::byte> memory, LastReplay made_in)
      : source(from), bytes(memory), recording(std::move(made_in)) {}

  /// The last in-place write, or the last replay of the step that computes it. It is 0 if there was neither.
  Moment version() const;
  /// Throws TensorError if a recorded step computes it, and has not been replayed yet.
  void require_values() const;
  /// Counts it as a write if `part` has changed since the last call for that part, or for the part that was
  /// exported. Another library may write to shared memory at any time, so only a checksum can tell.
  void notice_outside_writes(std::span<const std::byte> part);

  const Source source;
  const std::span<std::byte> bytes;
  const LastReplay recording;  ///< of the step in which it was made, or null
  const Moment made = next_moment();

  std::atomic<Moment> written = 0;
  /// Whether anything but copies of one handle refers to it: a view, another library or a later recording.
  std::atomic<bool> is_shared = source == Source::kOtherLibrary;
  bool is_read_only = false;
  Dependences assigned;                 ///< of the values that `assign` has put in it
  std::span<const std::byte> exported;  ///< the part that another library was last given

 private:
  std::map<std::pair<const std::byte*, std::size_t>, std::size_t> checksums_;
};

/// While this lives, the thread computes the derivative of the op that ran at `forward`.
class DerivativeScope {
 public:
  explicit DerivativeScope(Moment forward);
  DerivativeScope(const DerivativeScope&) = delete;
  DerivativeScope& operator=(const DerivativeScope&) = delete;
  ~DerivativeScope();

  static bool is_open();
  /// Whether the storage held other values when that op ran.
  static bool was_overwritten(const Storage& storage);

 private:
  Moment outer_;
};

}  // namespace acerlab
