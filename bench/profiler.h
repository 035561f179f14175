// The profiler's entry point, shared by `acerlab profile` and Python's acerlab.profile.
#pragma once

#include <string>

#include "engine/json.h"
#include "engine/recording.h"
#include "lab/runs/callbacks.h"
#include "lab/settings/setting.h"
#include "rl/host_environment.h"

namespace acerlab::bench {

struct ProfileReport {
  std::string text;  ///< human-readable tables
  nlohmann::ordered_json json;
};

/// Returns the options that `profile` accepts, other than an algorithm's hyperparameters.
lab::Options profile_options();

/// Profiles an update, a training step or both, and writes a trace and a roofline picture of each.
ProfileReport profile(const lab::Settings& flags, const lab::Callbacks& callbacks);
/// Profiles a training step on an environment, which the setting `gymnasium` names.
ProfileReport profile(const lab::Settings& flags, const rl::HostEnvironment& environment,
                      const lab::Callbacks& callbacks);
/// Profiles a recorded step, and then restores all that it overwrites. It reads the flags `out`, `steps` and
/// `seconds`.
ProfileReport profile(const lab::Settings& flags, const Recording& recording);

}  // namespace acerlab::bench
