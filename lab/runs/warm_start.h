// What comes before the first training episode: taking the weights of another run, and imitating episodes.
#pragma once

#include <string>
#include <vector>

#include "lab/tasks/task.h"
#include "rl/trainer.h"

namespace acerlab::lab {

/// What `init-from` changes of the defaults: the task, the preset and the network are the saved run's.
/// Empty if `given` does not have it.
Settings warm_defaults(const Settings& given);

/// Does what `init-from` and `pretrain` ask for, and gives lines that say so.
std::vector<std::string> warm_start(const Config& config, const Task& task, rl::Trainer& trainer);

}  // namespace acerlab::lab
