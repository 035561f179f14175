// Timing a workload's update.
#pragma once

#include <memory>
#include <vector>

#include "bench/rate.h"
#include "bench/update_loop.h"
#include "rl/groups.h"

namespace acerlab::bench {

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
  std::vector<rl::Group> groups_;
  int threads_;
  std::vector<std::unique_ptr<UpdateLoop>> loops_;
};

}  // namespace acerlab::bench
