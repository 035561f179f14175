// The course of `train`, for dialogues and for whatever takes their place.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/hardware.h"
#include "app/plan.h"
#include "app/self_check.h"
#include "app/warm_start.h"

namespace acerlab::app {

/// How far a run has come.
struct Outcome {
  std::vector<Curve> curves;
  int dialogues = 0;  ///< of the seed that is furthest behind
  bool complete = false;
};

/// What is trained on.
struct Subject {
  const rl::Environment& environment;
  std::string name;         ///< for a folder that --out does not name
  std::string description;  ///< for the heading
  /// Throws unless a GPU agrees with the CPU, and returns it with the kernels that do.
  std::function<Device(Device, RunSize)> check;
  std::function<Report(const Hardware&, const RunFolder&, const Outcome&)> summarise;
  Pretrain pretrain;
  std::vector<std::string> assumptions;  ///< for the heading
};

Report carry_out(const Plan& plan, const Subject& subject);

}  // namespace acerlab::app
