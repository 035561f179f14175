// A block of memory and its write history, shared by all tensors that view it. The history lets autodiff
// detect an overwritten value, and a read detect that a recorded step (engine/recording.h) has not run yet.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "engine/dependence.h"
#include "engine/region.h"

namespace acerlab {

/// Returns a logical timestamp that is later than all earlier ones, on any thread.
Moment next_moment();

/// The time of a recording's latest replay, or 0 if it has never been replayed.
using LastReplay = std::shared_ptr<std::atomic<Moment>>;

struct Storage {
  /// The origin of the initial values.
  enum class Source { kOp, kHost, kOtherLibrary };

  Storage(Source from, std::shared_ptr<Buffer> place, LastReplay made_in)
      : source(from), buffer(std::move(place)), recording(std::move(made_in)) {}

  /// Gives the buffer its memory.
  void own(std::shared_ptr<std::byte> block);

  /// Returns the time of the last in-place write or replay that computed this memory, or 0 if there was none.
  Moment version() const;
  /// Throws TensorError if this memory is computed by a recorded step that has not been replayed yet.
  void require_values() const;
  /// Records a write if the checksum of `part` has changed, or that of `exported` if `part` is new. Another
  /// library can write to shared memory at any time, so only a checksum can tell.
  void notice_outside_writes(std::span<const std::byte> part);

  const Source source;
  const std::shared_ptr<Buffer> buffer;
  std::shared_ptr<std::byte> memory;  ///< null for a temporary of a step that is being recorded
  const LastReplay recording;         ///< of the recorded step that allocated this memory, or null
  const Moment made = next_moment();

  std::atomic<Moment> written = 0;
  /// Whether a view, another library or a later recording refers to this memory.
  std::atomic<bool> is_shared = source == Source::kOtherLibrary;
  bool is_read_only = false;
  Dependences assigned;                 ///< what the values written by `assign` (in_place.h) depend on
  std::span<const std::byte> exported;  ///< the part most recently exported to another library

 private:
  std::map<std::pair<const std::byte*, std::size_t>, std::size_t> checksums_;
};

/// Marks the thread as computing the derivative of the op that ran at time `forward`.
class DerivativeScope {
 public:
  struct State {
    Moment forward = 0;
    bool hides_ops = false;   ///< whether its ops stay out of the autodiff graph, as they do by default
    bool is_general = false;  ///< whether it is made of general ops alone, which take any strides
  };

  explicit DerivativeScope(State state);
  DerivativeScope(const DerivativeScope&) = delete;
  DerivativeScope& operator=(const DerivativeScope&) = delete;
  ~DerivativeScope();

  static bool is_open();
  static const State& current();
  /// Returns whether `storage` has been overwritten since the op being differentiated ran.
  static bool was_overwritten(const Storage& storage);

 private:
  State outer_;
};

}  // namespace acerlab
