// `train` on a Gymnasium environment.
#pragma once

#include "app/command.h"
#include "rl/host_environment.h"

namespace acerlab::python {

/// `flags` are train's, and name the environment as `gymnasium`.
app::Report train_on_worlds(const app::Arguments& flags, rl::Spaces spaces, rl::HostEnvironment::Maker make);

}  // namespace acerlab::python
