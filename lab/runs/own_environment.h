// What a run or a study needs in order to train on an environment of your own, such as one of Gymnasium's.
#pragma once

#include <string>

#include "lab/settings/config.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

/// The settings that stand in for those of dialogues, beside those `given`. For the preset `gymnasium` it
/// plays a few thousand random steps, to find the scale of the rewards.
Settings defaults_on(const rl::HostEnvironment& environment, const Settings& given);

/// The environment in the config's segments. An InputError if the config, which `given` made, does not suit
/// it.
rl::HostEnvironment suited(const rl::HostEnvironment& environment, const Config& config,
                           const Settings& given);

/// Such as "CartPole-v1: 4 inputs, 2 actions; segments of up to 20 steps".
std::string describe(const rl::HostEnvironment& environment, const std::string& name);

}  // namespace acerlab::lab
