// Gathers a setting from each learner (one seed's model) into a vector or a [learners, 1, 1] tensor.
#pragma once

#include <vector>

#include "engine/tensor.h"
#include "rl/settings.h"

namespace acerlab::rl {

template <class T>
std::vector<T> of_each(const std::vector<LearnerSettings>& learners, T LearnerSettings::*field) {
  std::vector<T> values;
  values.reserve(learners.size());
  for (const LearnerSettings& learner : learners) values.push_back(learner.*field);
  return values;
}

template <class T>
Tensor per_learner(Device device, const std::vector<T>& values) {
  return Tensor::from_host(device, {static_cast<int>(values.size()), 1, 1}, values);
}

}  // namespace acerlab::rl
