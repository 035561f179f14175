// train --init-from: starting from the policies of another run.
#pragma once

#include <string>
#include <vector>

#include "app/config.h"
#include "rl/trainer.h"

namespace acerlab::app {

/// What `--init-from` changes of the defaults: the task and the network are the saved run's. Empty if `given`
/// does not have it.
Arguments warm_defaults(const Arguments& given);

/// Starts each learner from its policy. Gives a line for each kind of name, on what was kept and what is new.
std::vector<std::string> warm_start(const Config& config, const rl::Spaces& spaces, rl::Trainer& trainer);

}  // namespace acerlab::app
