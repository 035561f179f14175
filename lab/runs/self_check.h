// Before a run uses a GPU, it checks that the GPU computes the same results as the CPU. The "tuned" kernels
// are the optimised ones, and the "plain" kernels are the simple fallbacks.
#pragma once

#include <stdexcept>
#include <string>

#include "lab/runs/callbacks.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::lab {

/// The sizes of a run, which together with its settings select the kernels that it uses.
struct RunSize {
  int learners = 2;
  int test_episodes = 8;  ///< per learner and evaluation
};

/// Trains the learners on `device` for a few steps with the shapes and algorithm of `settings`, and evaluates
/// them. Repeats this on the CPU for the first and last learner, and throws std::runtime_error unless the
/// weights and test episodes agree.
void check_training(Device device, const rl::Environment& environment, rl::Settings settings,
                    RunSize size = {});

/// Thrown when the tuned kernels fail and leave CUDA unusable. The plain ones may work in a new process.
struct GpuLost : std::runtime_error {
  GpuLost(const std::string& hardware, const std::string& cause);
  std::string failure;
};

/// Runs the environment's own GPU check and then `check_training`. Returns the device to train on. If the
/// tuned kernels fail and the plain ones pass, it logs a warning and switches the device to the plain ones.
Device self_check(Device device, const rl::Environment& environment, const rl::Settings& settings,
                  RunSize size = {}, const Callbacks& callbacks = {});

}  // namespace acerlab::lab
