// Runs a policy on one observation at a time, on the CPU. docs/glossary.md defines the kinds of action.
#pragma once

#include <algorithm>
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

  /// Ends a turn. A policy with memory answers in the light of what it has observed since the last `forget`.
  void observe(std::span<const kernels::Cell> observation);
  void forget() { std::ranges::fill(state_, 0); }
  /// Returns what it remembers, which is empty if it has no memory.
  const std::vector<float>& state() const { return state_; }
  /// Throws InputError unless the state has the right size and is finite.
  void remember(std::span<const float> state);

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
  ActorCritic::Step step(std::span<const kernels::Cell> observation, const Tensor& weights) const;

  QFunction q_;  // set only for a policy without a network, in place of `model_` and `weights_`
  std::optional<ActorCritic> model_;
  HeadSet heads_;
  Tensor weights_;
  int cells_;
  std::vector<float> state_;
};

}  // namespace acerlab::rl
