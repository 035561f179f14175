// An environment of random numbers, for comparing a GPU with the CPU at any task's tensor shapes.
#pragma once

#include "rl/host_environment.h"

namespace acerlab::lab {

/// Returns an environment whose episodes are short and depend only on their seeds and actions.
rl::HostEnvironment noise_environment(rl::Spaces spaces);

}  // namespace acerlab::lab
