// Trains and evaluates the algorithms that run as plain CPU code (rl/host_learner.h).
#pragma once

#include <cstdint>
#include <memory>

#include "rl/host_learner.h"
#include "rl/learner_group.h"

namespace acerlab::rl {

/// Wraps one HostLearner as a LearnerGroup. The environment must outlive the result.
std::unique_ptr<LearnerGroup> host_group(const Environment& environment, const Settings& settings,
                                         const LearnerSettings& own);

/// Plays test episodes 0 to `episodes` − 1 of a seed, and returns their totals as Tally [1, episodes, 1].
Tensor test_on_host(const Environment& environment, const Policy& policy, std::uint64_t seed, int episodes,
                    const EpisodeCallback& on_episode);

}  // namespace acerlab::rl
