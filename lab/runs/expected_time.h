// Rough times of a job on the CPU and on a GPU, by which `--device auto` chooses.
#pragma once

#include "lab/runs/hardware.h"
#include "rl/environment.h"

namespace acerlab::lab {

/// Of all of a run, with so many seeds.
ExpectedTime expected_training_time(const Config& config, int seeds, const rl::Environment& environment);

/// Of testing so many policies, or a baseline, on so many episodes each.
ExpectedTime expected_testing_time(int policies, int episodes);

}  // namespace acerlab::lab
