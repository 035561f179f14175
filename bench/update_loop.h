// A workload's update, run by the code that training runs: draw the batch from replay, gather it, update.
#pragma once

#include <optional>

#include "bench/bookmark.h"
#include "bench/workload.h"
#include "engine/recording.h"
#include "rl/learner.h"

namespace acerlab::bench {

/// A population of copies of one workload, which must outlive it.
class UpdateLoop {
 public:
  UpdateLoop(Device device, const Workload& workload, int learners = 1);

  /// One update of every learner. On a GPU it does not wait.
  void update() const { recording_ ? recording_->replay() : launch_update(); }
  /// Back to the workload's weights and a fresh Adam. Repeating one batch collapses the policy, which changes
  /// the work, so a benchmark does this every 20 updates.
  void reset() const { start_.go_back(); }

  /// One learner's result file: from a fresh start, the workload's steps.
  ArrayFile result(int learner = 0) const;

 private:
  void launch_update() const { learner_.update(replay_.sample()); }

  const Workload& workload_;
  rl::Learner learner_;
  rl::Replay replay_;
  Bookmark start_;
  std::optional<Recording> recording_;
};

}  // namespace acerlab::bench
