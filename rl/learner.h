// Learners' weights, and the update that changes them.
#pragma once

#include <vector>

#include "rl/algorithm.h"
#include "rl/diagnostics.h"

namespace acerlab::rl {

/// The settings as an algorithm on the engine runs them: with its heads, and if it is on-policy, with a
/// replay that holds one step.
Settings in_effect(Settings settings);

/// An algorithm on the engine, for each learner of a population.
class Learner {
 public:
  /// Each learner starts from weights drawn from its seed, and an average that is their copy.
  Learner(Device device, const Spaces& spaces, const Settings& settings,
          const std::vector<LearnerSettings>& learners);

  /// One step of the optimiser, and with Adam of the average network. Unless the algorithm uses the host, it
  /// only launches ops.
  Descent update(const Batch& drawn) const;
  /// For each learner, whether its weights or their moments have stopped being finite.
  std::vector<bool> diverged() const;

  /// Returns a copy for another stream of its GPU, which can be read but not updated.
  Learner copied_to(Device device) const;

  const ActorCritic& model() const { return model_; }
  const Tensor& weights() const { return adam_.weights(); }
  const Tensor& average() const { return adam_.average(); }
  /// AcerScalars [learners, 1, 1].
  const Tensor& scalars() const { return scalars_; }
  /// [learners, 1, 2]: the least and the greatest scaled reward of the batches so far, 0 included. Absent
  /// unless the settings bound the targets.
  const Tensor& reward_range() const { return reward_range_; }
  const Adam& optimiser() const { return adam_; }
  const DiagnosticSums& diagnostics() const { return diagnostics_; }

 private:
  Tensor return_bounds(const Batch& batch) const;

  Settings settings_;
  OnEngine rule_;
  ActorCritic model_;
  Tensor scalars_, reward_range_;
  HyperparameterValues hyperparameters_;
  Adam adam_;
  DiagnosticSums diagnostics_;
};

}  // namespace acerlab::rl
