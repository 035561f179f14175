// Rough estimates of a job's time on the CPU and on a GPU, which `--device auto` uses to choose.
#pragma once

#include "lab/runs/hardware.h"
#include "rl/environment.h"

namespace acerlab::lab {

ExpectedTime expected_training_time(const Config& config, int seeds, const rl::Environment& environment);

/// `episodes` is the number of test episodes per policy.
ExpectedTime expected_testing_time(int policies, int episodes);

}  // namespace acerlab::lab
