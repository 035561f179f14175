// What `train` is to do: a new run, or the rest of one that a folder holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/progress.h"
#include "app/run_folder.h"
#include "app/trainee.h"

namespace acerlab::app {

/// What the flags, and the files that they name, ask for.
struct Plan {
  /// `defaults` stand in for the table's in a new run.
  explicit Plan(const Arguments& flags, const Arguments& defaults = {});

  /// An InputError unless each seed that has a result also has the policy of that result.
  void require_policies(const rl::Spaces& spaces) const;
  /// Gives a resumed run's folder its new seeds, and its new length.
  void extend(const RunFolder& folder) const;

  Stopwatch stopwatch;
  Arguments given;  ///< from all those sources
  std::optional<RunFolder> resumed;
  Config config;
  std::vector<Trainee> trainees;   ///< those of a new run have no folders yet
  std::vector<std::string> notes;  ///< for the heading
  int stop = 0;
  std::optional<double> checkpoint_interval;
};

}  // namespace acerlab::app
