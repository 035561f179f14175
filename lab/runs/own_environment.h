// What a run or a study needs in order to train on an environment of your own, such as one of Gymnasium's.
#pragma once

#include <string>

#include "lab/settings/config.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

struct EnvironmentDefaults {
  Settings settings;
  int probe_steps = 0;  ///< the random steps that it took to find the scales of the rewards and observations
};
/// The settings that stand in for those of dialogues, beside those `given`.
EnvironmentDefaults defaults_on(const rl::HostEnvironment& environment, const Settings& given);
/// A line for the heading, or none if there were no such steps.
std::vector<std::string> describe_probe(int steps);

/// The environment in the config's segments and scaling. An InputError if the config, which `given` made,
/// does not suit it.
rl::HostEnvironment suited(const rl::HostEnvironment& environment, const Config& config,
                           const Settings& given);

/// Such as "CartPole-v1: 4 inputs, 2 actions; segments of up to 20 steps".
std::string describe(const rl::HostEnvironment& environment, const std::string& name);

}  // namespace acerlab::lab
