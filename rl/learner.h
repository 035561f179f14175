// Learners' weights, and the update that changes them.
#pragma once

#include <vector>

#include "rl/acer.h"

namespace acerlab::rl {

/// ACER for each member of a population.
class Learner {
 public:
  /// Each member starts from weights drawn from its seed, and an average that is their copy.
  Learner(Device device, const Spaces& spaces, const Settings& settings, const std::vector<Member>& members);

  /// One step of Adam and of the average network. It only launches ops.
  Descent update(const Batch& batch) const;

  const ActorCritic& model() const { return model_; }
  const Tensor& weights() const { return weights_; }
  const Tensor& average() const { return average_; }
  const Adam& optimiser() const { return adam_; }

 private:
  Settings settings_;
  ActorCritic model_;
  Tensor scalars_, weights_, average_;
  Adam adam_;
};

}  // namespace acerlab::rl
