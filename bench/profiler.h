// The profiler as one call, which the command and Python both make.
#pragma once

#include <string>

#include "engine/json.h"
#include "lab/runs/callbacks.h"
#include "lab/settings/setting.h"

namespace acerlab::bench {

struct ProfileReport {
  std::string text;  ///< the tables
  nlohmann::ordered_json json;
};

/// Returns what `profile` takes, besides the hyperparameters of an algorithm.
lab::Options profile_options();

/// Profiles an update, a training step or both, and writes a trace and a roofline picture of each.
ProfileReport profile(const lab::Settings& flags, const lab::Callbacks& callbacks = {});

}  // namespace acerlab::bench
