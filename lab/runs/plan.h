// Resolves the arguments of `train` into a plan: either a new run, or the remainder of an existing one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lab/runs/progress.h"
#include "lab/runs/run_folder.h"
#include "lab/runs/seed_run.h"
#include "lab/runs/train.h"

namespace acerlab::lab {

struct RunPlan {
  /// `asked` must have passed `checked`. For a new run, `defaults` supplies the task's own default settings.
  explicit RunPlan(const Settings& asked, const std::function<Settings(const Settings&)>& defaults = {});

  /// Throws InputError if the network does not fit the task, or is not the one that a resumed run had.
  void trace_network(const rl::Spaces& spaces);
  /// Throws InputError unless each seed that has a result.json also has the matching final policy.
  void require_policies(const rl::Spaces& spaces) const;
  /// Writes a resumed run's new length and added seeds to its folder.
  void extend(const RunFolder& folder) const;

  Stopwatch stopwatch;
  Settings given;  ///< `asked`, merged with the config file, the saved settings and the defaults
  std::optional<RunFolder> resumed;
  Config config;
  SeedGroup seeds;                 ///< in a new run, the seeds have no folders yet
  std::vector<std::string> notes;  ///< lines for the start-up banner
  int stop = 0;                    ///< the episode or step count at which this call of `train` stops
  std::optional<double> checkpoint_interval;
};

/// Trains the plan's seeds on the task. It is defined in runner.cpp.
Run execute_plan(RunPlan plan, const std::shared_ptr<const Task>& task, const Callbacks& callbacks);

}  // namespace acerlab::lab
