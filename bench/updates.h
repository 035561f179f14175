// Timing a workload's update.
#pragma once

#include <memory>
#include <vector>

#include "bench/rate.h"
#include "bench/update_loop.h"

namespace acerlab::bench {

/// Copies of a workload, which must outlive them, laid out as rl::Trainer lays out its learners: on a GPU as
/// one population, and on the CPU each on its own, for a thread to take whole.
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
  Device device_;
  int learners_, threads_;
  std::vector<std::unique_ptr<UpdateLoop>> loops_;
};

}  // namespace acerlab::bench
