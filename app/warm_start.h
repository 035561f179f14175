// train --init-from: starting from the policies of another run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/config.h"
#include "rl/trainer.h"

namespace acerlab::app {

/// What `--init-from` changes of the defaults: the task, the preset and the network are the saved run's.
/// Empty if `given` does not have it.
Arguments warm_defaults(const Arguments& given);

/// Gives a line that says what was imitated.
using Pretrain = std::function<std::string(rl::Trainer&)>;

/// What `--init-from` and `--pretrain` do before the first dialogue. Gives lines that say so.
std::vector<std::string> give_head_start(const Config& config, const rl::Spaces& spaces,
                                         const Pretrain& pretrain, rl::Trainer& trainer);

}  // namespace acerlab::app
