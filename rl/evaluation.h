// Greedy test episodes.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/statistics.h"
#include "rl/environment.h"
#include "rl/policy.h"

namespace acerlab::rl {

/// Over the episodes of one learner.
struct Evaluation {
  Statistics success, reward, turns;
};

/// Each policy plays the test episodes 0 to `episodes` − 1 of its seed. They share one architecture.
std::vector<Evaluation> evaluate(Device device, const Environment& environment,
                                 const std::vector<Policy>& policies, const std::vector<std::uint64_t>& seeds,
                                 int episodes);

}  // namespace acerlab::rl
