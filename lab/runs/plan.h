// What `train` is to do: a new run, or the rest of one that a folder holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lab/runs/progress.h"
#include "lab/runs/run_folder.h"
#include "lab/runs/seed_run.h"
#include "lab/runs/self_check.h"
#include "lab/runs/train.h"

namespace acerlab::lab {

/// What the settings, and the files that they name, ask for.
struct RunPlan {
  /// `asked` has been checked. In a new run, what `defaults` makes of the settings stands in for the usual
  /// ones.
  explicit RunPlan(const Settings& asked, const std::function<Settings(const Settings&)>& defaults = {});

  /// An InputError unless each seed that has a result also has the policy of that result.
  void require_policies(const rl::Spaces& spaces) const;
  /// Gives a resumed run's folder its new seeds, and its new length.
  void extend(const RunFolder& folder) const;

  Stopwatch stopwatch;
  Settings given;  ///< from all those sources
  std::optional<RunFolder> resumed;
  Config config;
  Population seeds;                ///< those of a new run have no folders yet
  std::vector<std::string> notes;  ///< for the heading
  int stop = 0;                    ///< the dialogues after which this call returns
  std::optional<double> checkpoint_interval;
};

/// An environment, with what a run must know of it.
struct TrainingEnvironment {
  const rl::Environment& environment;
  std::string name;         ///< for a folder that `out` does not name
  std::string description;  ///< for the heading
  /// Throws unless a GPU agrees with the CPU, and returns it with the kernels that do.
  std::function<Device(Device, RunSize)> check;
  std::vector<std::string> assumptions;  ///< for the heading
};

/// In runner.cpp.
Run carry_out(const RunPlan& plan, const TrainingEnvironment& on, const Callbacks& callbacks);

}  // namespace acerlab::lab
