#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/device.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// Records one update of an algorithm on the engine, and returns the hash of the graph that gives its
/// direction (engine/graph/hash.h). `knobs` are the values of the algorithm's own hyperparameters, on which
/// its code may branch. Throws what the algorithm throws, as it does if it needs the values of tensors.
std::uint64_t loss_hash(Device device, const Spaces& spaces, const Settings& settings,
                        const std::map<std::string, double>& knobs);

/// Returns whether an update can be recorded for learners that differ in the algorithm's own hyperparameters,
/// which it cannot if its code branches on them, or does not run on the engine.
bool takes_varied_knobs(const Spaces& spaces, const Settings& settings);

}  // namespace acerlab::rl
