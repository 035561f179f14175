// Runs a policy on one observation at a time, on the CPU. docs/glossary.md defines the kinds of action.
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
  double q;  ///< in scaled rewards, as in training; NaN if the policy has no Q
};

/// An observation lists its nonzero entries. A mask has 1 for each allowed summary action, and 0 otherwise.
class Agent {
 public:
  explicit Agent(const Policy& policy);

  /// Returns the most probable allowed summary action with the most probable payload, as a test episode does.
  Action act(std::span<const kernels::Cell> observation, std::span<const float> mask) const;

  /// Returns up to `count` allowed master actions, most probable first. A summary action's probability is
  /// split among its payloads, so the first may differ from `act`. The cost grows with `count` and the number
  /// of slots, not of payloads. A Q-only policy ranks by Q, and gives its first action probability 1.
  std::vector<RatedAction> likeliest(std::span<const kernels::Cell> observation, std::span<const float> mask,
                                     int count) const;

  /// Returns the value head's output, or else the mean of Q under the policy, or NaN if there is neither. The
  /// cost does not grow with the number of payloads.
  double value(std::span<const kernels::Cell> observation, std::span<const float> mask) const;

 private:
  SparseRows sparse_row(std::span<const kernels::Cell> observation) const;

  QFunction q_;  // set only for a policy without a network, in place of `model_` and `weights_`
  std::optional<ActorCritic> model_;
  HeadSet heads_;
  Tensor weights_;
  int cells_;
};

}  // namespace acerlab::rl
