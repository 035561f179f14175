// A workload's update, run and timed by the code that training runs: draw the batch from replay, gather it,
// update.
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

/// A population of copies of one workload, which must outlive it.
class UpdateLoop {
 public:
  UpdateLoop(Device device, const Workload& workload, int learners = 1);

  /// One update of every learner. On a GPU it does not wait.
  void update() const { recording_ ? recording_->replay() : launch_update(); }
  /// Back to the workload's weights and a fresh Adam.
  void reset() const { start_.restore(); }

  /// One learner's result file: from a fresh start, the workload's steps.
  ArrayFile result(int learner = 0) const;

 private:
  void launch_update() const { learner_.update(replay_.sample()); }

  const Workload& workload_;
  rl::Learner learner_;
  rl::Replay replay_;
  SavedState start_;
  std::optional<Recording> recording_;
};

/// Copies of a workload, which must outlive them, in the groups in which rl::Trainer has its learners.
class Updates {
 public:
  /// Repeating one batch collapses the policy, which changes the work, so the weights go back this often.
  static constexpr int kRound = 20;

  Updates(Device device, const Workload& workload, int learners, int threads);

  /// The last learner's, which a fault in the learner axis would spoil first.
  ArrayFile result() const;
  /// Updates a second, summed over the learners.
  Rate time(double seconds) const;

 private:
  int learners_;
  std::vector<rl::Placement> groups_;
  int threads_;
  std::vector<std::unique_ptr<UpdateLoop>> loops_;
};

}  // namespace acerlab::bench
