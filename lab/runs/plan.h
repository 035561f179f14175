// What `train` is to do: a new run, or the rest of one that a folder holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lab/runs/progress.h"
#include "lab/runs/run_folder.h"
#include "lab/runs/seed_run.h"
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
  SeedGroup seeds;                 ///< those of a new run have no folders yet
  std::vector<std::string> notes;  ///< for the heading
  int stop = 0;                    ///< the episodes after which this call returns
  std::optional<double> checkpoint_interval;
};

/// Trains the plan's seeds on the task. runner.cpp defines it.
Run carry_out(const RunPlan& plan, const std::shared_ptr<const Task>& task, const Callbacks& callbacks);

}  // namespace acerlab::lab
