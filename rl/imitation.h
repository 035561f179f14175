// Supervised pre-training (Weisz 2017, 5.1.1).
#pragma once

#include <vector>

#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// Returns `weights` after `updates` Adam steps on batches of `examples`, minimising −Σ log π(a_t) with an
/// entropy bonus. It runs on the CPU, so that training starts from identical weights on every device. Throws
/// InputError if an example does not match the spaces.
std::vector<float> imitate(const Spaces& spaces, const Architecture& architecture,
                           const std::vector<float>& weights, const std::vector<Example>& examples,
                           std::uint64_t seed, int updates);

}  // namespace acerlab::rl
