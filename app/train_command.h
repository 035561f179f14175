// The course of `train`, for dialogues and for whatever takes their place.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "app/hardware.h"
#include "app/progress.h"
#include "app/run_folder.h"
#include "app/self_check.h"
#include "app/training_run.h"
#include "app/warm_start.h"

namespace acerlab::app {

/// What the flags, and the files that they name, ask for.
struct Plan {
  /// `defaults` stand in for the table's in a new run.
  explicit Plan(const Arguments& flags, const Arguments& defaults = {});

  Stopwatch stopwatch;
  Arguments given;  ///< from all those sources
  std::optional<RunFolder> resumed;
  Config config;
  int stop = 0;
  std::optional<double> checkpoint_interval;
};

/// What is trained on.
struct Subject {
  const rl::Environment& environment;
  std::string name;         ///< for a folder that --out does not name
  std::string description;  ///< for the heading
  /// Throws unless a GPU agrees with the CPU, and returns it with the kernels that do.
  std::function<Device(Device, RunSize)> check;
  std::function<Report(const Hardware&, const RunFolder&, const TrainingRun&)> summarise;
  Pretrain pretrain;
};

Report carry_out(const Plan& plan, const Subject& subject);

}  // namespace acerlab::app
