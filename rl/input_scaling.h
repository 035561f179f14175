// A flat network's first layer can absorb the shift and the scale of its inputs. So a learner trains on
// scaled observations, and its saved policy takes the raw ones.
#pragma once

#include <vector>

#include "rl/policy.h"

namespace acerlab::rl {

/// The weights that give for raw observations what the policy's own give for those of its spaces.
std::vector<float> weights_for_raw_inputs(const Policy& policy);
/// The inverse, for a policy whose weights take raw observations.
std::vector<float> weights_for_scaled_inputs(const Policy& policy);

}  // namespace acerlab::rl
