// Profiles when each phase (engine/phase.h), op and part of an op ran.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/device.h"
#include "kernels/probe.h"

namespace acerlab {

struct Span {
  std::string name;
  int depth;  ///< nesting depth; 0 for a whole step
  bool is_op;
  double begin, end;  ///< in seconds
  std::vector<kernels::KernelUse> kernels;
};

/// Calls `step` `steps` times, and returns the spans in order of their start, with one named "step" around
/// each call. Steps are laid end to end from time 0. On a GPU the times come from CUDA events between the
/// kernels, so a recorded step runs launch by launch and not as a graph.
std::vector<Span> timeline(Device device, int steps, const std::function<void()>& step);

}  // namespace acerlab
