// Finds the leading layers of a model that are a multilayer perceptron, which engine/network.h runs faster
// than the general ops do.
#pragma once

#include <vector>

#include "engine/nn/step.h"

namespace acerlab::nn {

/// Linear layers, as the numbers of their steps. The trunk starts from the observation, and each of its
/// layers has a ReLU. Only the heads, which all read the last of those, are used by any other step.
struct Stem {
  std::vector<int> trunk, heads;
};

/// The result is empty if the model does not begin so.
Stem stem_of(const std::vector<Step>& steps, const Readers& readers);

}  // namespace acerlab::nn
