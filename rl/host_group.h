// Playing with learners and policies that live on the host.
#pragma once

#include <cstdint>
#include <memory>

#include "rl/host_learner.h"
#include "rl/learner_group.h"

namespace acerlab::rl {

/// A group of one HostLearner. The environment must outlive it.
std::unique_ptr<LearnerGroup> host_group(const Environment& environment, const Settings& settings,
                                         const LearnerSettings& own);

/// Plays the test episodes 0 to `episodes` − 1 of a seed, and gives their Tally [1, episodes, 1].
Tensor test_on_host(const Environment& environment, const Policy& policy, std::uint64_t seed, int episodes,
                    const EpisodeCallback& on_episode);

}  // namespace acerlab::rl
