// The weights and update rule of a population: independent models (learners) that share the same tensors.
#pragma once

#include <vector>

#include "rl/algorithm.h"
#include "rl/diagnostics.h"

namespace acerlab::rl {

/// Returns `settings` adjusted to the algorithm: its heads and, if it is on-policy, a replay buffer that
/// holds only one step's episodes.
Settings effective_settings(Settings settings);

class Learner {
 public:
  /// Each learner's weights are drawn from its seed, and its average network starts as a copy of them.
  Learner(Device device, const Spaces& spaces, const Settings& settings,
          const std::vector<LearnerSettings>& learners);

  /// Takes one optimiser step, which with Adam also updates the average network. It never waits for the
  /// device unless the algorithm sets OnEngine::uses_host.
  Descent update(const Batch& drawn) const;
  /// Returns, per learner, whether its weights or Adam moments have become non-finite.
  std::vector<bool> diverged() const;

  /// Returns a copy for another stream of its GPU, which can be read but not updated.
  Learner copied_to(Device device) const;

  const ActorCritic& model() const { return model_; }
  const Tensor& weights() const { return adam_.weights(); }
  const Tensor& average() const { return adam_.average(); }
  /// Returns the common hyperparameters as AcerScalars [learners, 1, 1].
  const Tensor& scalars() const { return scalars_; }
  /// Returns the minimum and maximum of 0 and all scaled rewards trained on so far, [learners, 1, 2]. The
  /// tensor is absent unless Settings::bounds_targets is set.
  const Tensor& reward_range() const { return reward_range_; }
  const Adam& optimiser() const { return adam_; }
  /// Returns every tensor that an update changes, by name. Some may be absent.
  NamedTensors state() const;
  const DiagnosticSums& diagnostics() const { return diagnostics_; }

 private:
  Tensor return_bounds(const Batch& batch) const;

  Settings settings_;
  OnEngine rule_;
  ActorCritic model_;
  Tensor scalars_, reward_range_;
  HyperparameterValues hyperparameters_;
  Adam adam_;
  std::optional<Adam> learned_;  // trains Algorithm::learned
  DiagnosticSums diagnostics_;
};

}  // namespace acerlab::rl
