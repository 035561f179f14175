// A shuffle that, unlike std::shuffle, is the same with every standard library.
#pragma once

#include <utility>
#include <vector>

#include "kernels/random.h"

namespace acerlab::sim {

template <class T>
std::vector<T> shuffled(std::vector<T> values, kernels::Random& random) {
  for (int left = static_cast<int>(values.size()); left > 1; --left)
    std::swap(values[left - 1], values[random.below(left)]);
  return values;
}

}  // namespace acerlab::sim
