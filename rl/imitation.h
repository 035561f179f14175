// Supervised pre-training (Weisz 2017, 5.1.1).
#pragma once

#include <vector>

#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// The weights of a network after `updates` steps of Adam on −Σ log π(a_t) less some entropy, each over a
/// batch of `examples`. It runs on the CPU, so that every device starts from the same bits. An example that
/// does not fit the spaces is an InputError.
std::vector<float> imitate(const Spaces& spaces, const Architecture& architecture,
                           const std::vector<float>& weights, const std::vector<Example>& examples,
                           std::uint64_t seed, int updates);

}  // namespace acerlab::rl
