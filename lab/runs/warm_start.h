// What comes before the first training dialogue: taking the weights of another run, and imitating dialogues.
#pragma once

#include <string>
#include <vector>

#include "lab/settings/config.h"
#include "rl/trainer.h"
#include "sim/simulator.h"

namespace acerlab::lab {

/// What `init-from` changes of the defaults: the task, the preset and the network are the saved run's.
/// Empty if `given` does not have it.
Settings warm_defaults(const Settings& given);

/// Does what `init-from` and `pretrain` ask for, and gives lines that say so. Only a sim::Simulator has
/// dialogues to imitate.
std::vector<std::string> warm_start(const Config& config, const rl::Environment& environment,
                                    rl::Trainer& trainer);

}  // namespace acerlab::lab
