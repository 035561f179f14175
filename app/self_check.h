// Before a run trusts a GPU, it checks that the GPU computes what the CPU does.
#pragma once

#include "rl/environment.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::app {

/// Trains two learners for a few small steps on `device` and on the CPU, with the network and the kind of
/// update of `settings`. Throws std::runtime_error unless their weights agree.
void check_training(Device device, const rl::Environment& environment, rl::Settings settings);

/// That, after a few dialogues of the baselines, which must be identical.
void self_check(Device device, const sim::Simulator& simulator, const rl::Settings& settings);

}  // namespace acerlab::app
