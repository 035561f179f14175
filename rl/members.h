// The members of a population, as the learner axis of tensors.
#pragma once

#include <vector>

#include "engine/tensor.h"
#include "rl/settings.h"

namespace acerlab::rl {

template <class T>
std::vector<T> of_each(const std::vector<Member>& members, T Member::*field) {
  std::vector<T> values;
  values.reserve(members.size());
  for (const Member& member : members) values.push_back(member.*field);
  return values;
}

/// [learners, 1, 1].
template <class T>
Tensor per_learner(Device device, const std::vector<T>& values) {
  return Tensor::from_host(device, {static_cast<int>(values.size()), 1, 1}, values);
}

}  // namespace acerlab::rl
