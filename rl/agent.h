// A policy that answers one observation at a time, on the CPU.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rl/actor_critic.h"
#include "rl/policy.h"

namespace acerlab::rl {

struct RatedAction {
  Action action;
  double probability;
  double q;  ///< on the scale of the rewards that the update saw; NaN if the policy has no Q
};

/// An observation is its cells that are not zero, and a mask is as in a TimeStep.
class Agent {
 public:
  explicit Agent(const Policy& policy);

  /// The likeliest allowed summary action with the likeliest payload, as in a test episode.
  Action act(std::span<const kernels::Cell> observation, std::span<const float> mask) const;

  /// The `count` likeliest allowed master actions, or all if there are fewer, the likeliest first. A summary
  /// action's probability is shared among its payloads, so the first need not be the one that `act` takes.
  /// The cost grows with the slots and with `count`, not with the number of payloads.
  /// A policy that has only Q ranks by that, and its first action has the probability 1.
  std::vector<RatedAction> likeliest(std::span<const kernels::Cell> observation, std::span<const float> mask,
                                     int count) const;

  /// V: the critic's, or else the mean of Q under the policy. NaN if there is neither. Its cost does not grow
  /// with the number of payloads either.
  double value(std::span<const kernels::Cell> observation, std::span<const float> mask) const;

 private:
  SparseRows sparse_row(std::span<const kernels::Cell> observation) const;

  QFunction q_;  // or else the rest
  std::optional<ActorCritic> model_;
  HeadSet heads_;
  Tensor weights_;
  int cells_;
};

}  // namespace acerlab::rl
