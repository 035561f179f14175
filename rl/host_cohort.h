// Playing with learners and policies that live on the host.
#pragma once

#include <cstdint>
#include <memory>

#include "rl/cohort.h"
#include "rl/host_learner.h"

namespace acerlab::rl {

/// A cohort of one HostLearner. The environment must outlive it.
std::unique_ptr<Cohort> host_cohort(const Environment& environment, const Settings& settings,
                                    const Member& member);

/// Plays the test episodes 0 to `episodes` − 1 of a seed, and gives their Score [1, episodes, 1].
Tensor test_on_host(const Environment& environment, const Policy& policy, std::uint64_t seed, int episodes,
                    const Witness& witness);

}  // namespace acerlab::rl
