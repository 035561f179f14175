// A fully connected first layer can absorb a shift and scale of its inputs. Training therefore uses scaled
// observations, while the saved policy takes raw ones.
#pragma once

#include <vector>

#include "rl/policy.h"

namespace acerlab::rl {

/// Converts weights that take observations scaled as in `policy.spaces` to weights that take raw ones.
std::vector<float> weights_for_raw_inputs(const Policy& policy);
/// Converts weights that take raw observations to weights that take scaled ones.
std::vector<float> weights_for_scaled_inputs(const Policy& policy);

}  // namespace acerlab::rl
