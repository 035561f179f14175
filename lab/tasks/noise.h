// An environment of random numbers, on which a GPU can be compared with the CPU at any task's shapes.
#pragma once

#include "rl/host_environment.h"

namespace acerlab::lab {

/// Its episodes are short, and depend on their seeds and actions alone.
rl::HostEnvironment noise_environment(rl::Spaces spaces);

}  // namespace acerlab::lab
