// Workloads that need no file.
#pragma once

#include "engine/safetensors.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::bench {

/// A workload file with the beliefs and masks of `settings.batch_episodes` handcrafted dialogues, and a
/// random network of `settings.architecture`. The actions are random too. All of it is drawn from one fixed
/// seed.
ArrayFile own_workload(const sim::Simulator& simulator, const rl::Settings& settings);

}  // namespace acerlab::bench
