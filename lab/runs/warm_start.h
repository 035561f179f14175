// Initialises learners before training, from another run's weights or by imitation learning.
#pragma once

#include <string>
#include <vector>

#include "lab/tasks/task.h"
#include "rl/trainer.h"

namespace acerlab::lab {

/// Returns the task, preset and network of the run that `init-from` names, if any, for use as defaults.
Settings warm_defaults(const Settings& given);

/// Applies the settings `init-from` and `pretrain`, and returns log lines that describe what was done.
std::vector<std::string> warm_start(const Config& config, const Task& task, rl::Trainer& trainer);

}  // namespace acerlab::lab
