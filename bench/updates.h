// Runs and times the update of a workload (bench/workload.h) with the code that training uses: draw a batch
// from replay, gather it, and update. A learner is one copy of the model; several update side by side.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "bench/rate.h"
#include "bench/saved_state.h"
#include "bench/workload.h"
#include "engine/recording.h"
#include "rl/learner.h"
#include "rl/placement.h"

namespace acerlab::bench {

/// Updates `learners` copies of one workload in the same tensors. The workload must outlive this object.
class UpdateLoop {
 public:
  UpdateLoop(Device device, const Workload& workload, int learners = 1);

  /// Updates every learner once. On a GPU it returns without waiting.
  void update() const { recording_ ? recording_->replay() : launch_update(); }
  const std::optional<Recording>& recording() const { return recording_; }
  /// Restores the workload's weights and resets Adam's state.
  void reset() const { start_.restore(); }

  /// Resets, runs the workload's `steps` updates, and returns one learner's result file.
  ArrayFile result(int learner = 0) const;

 private:
  void launch_update() const { learner_.update(replay_.sample()); }

  const Workload& workload_;
  rl::Learner learner_;
  rl::Replay replay_;
  SavedState start_;
  std::optional<Recording> recording_;
};

/// Splits copies of a workload into groups as rl::Trainer does. The workload must outlive this object.
class Updates {
 public:
  /// Updates between resets. Repeating one batch collapses the policy, which would change the work timed.
  static constexpr int kRound = 20;

  Updates(Device device, const Workload& workload, int learners, int threads);

  /// Returns the last learner's result, which is the most likely to expose an error in indexing learners.
  ArrayFile result() const;
  /// Returns updates per second, summed over the learners.
  Rate time(double seconds) const;

 private:
  int learners_;
  std::vector<rl::Placement> groups_;
  int threads_;
  std::vector<std::unique_ptr<UpdateLoop>> loops_;
};

}  // namespace acerlab::bench
