// Before a run trusts a GPU, it checks that the GPU computes what the CPU does.
#pragma once

#include <stdexcept>
#include <string>

#include "lab/runs/callbacks.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::lab {

/// The sizes of a run, which with its settings decide the kernels that it uses.
struct RunSize {
  int learners = 2;
  int test_episodes = 8;  ///< of each learner, in an evaluation
};

/// Trains the learners on `device` for a few steps, with the shapes and the kind of update of `settings`, and
/// then evaluates them. Does the same on the CPU for the first and the last, and throws std::runtime_error
/// unless their weights and their test episodes agree.
void check_training(Device device, const rl::Environment& environment, rl::Settings settings,
                    RunSize size = {});

/// The tuned kernels have failed the check in a way that leaves CUDA unusable. The plain ones may still work
/// in another process.
struct GpuLost : std::runtime_error {
  GpuLost(const std::string& hardware, const std::string& cause);
  std::string failure;
};

/// Runs the environment's own check, and then `check_training`. Returns the device to train on: if the tuned
/// kernels fail and the plain ones pass, it says so and returns those.
Device self_check(Device device, const rl::Environment& environment, const rl::Settings& settings,
                  RunSize size = {}, const Callbacks& callbacks = {});

}  // namespace acerlab::lab
