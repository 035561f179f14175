// Carrying out the plan of a run, on any environment.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lab/runs/plan.h"
#include "lab/runs/self_check.h"
#include "lab/runs/train.h"

namespace acerlab::lab {

/// An environment, with what a run must know of it.
struct TrainingEnvironment {
  const rl::Environment& environment;
  std::string name;         ///< for a folder that `out` does not name
  std::string description;  ///< for the heading
  /// Throws unless a GPU agrees with the CPU, and returns it with the kernels that do.
  std::function<Device(Device, RunSize)> check;
  std::vector<std::string> assumptions;  ///< for the heading
};

Run carry_out(const RunPlan& plan, const TrainingEnvironment& on, const Callbacks& callbacks);

}  // namespace acerlab::lab
