// When each phase, op and part of an op ran.
#pragma once

#include <functional>
#include <vector>

#include "engine/device.h"
#include "kernels/probe.h"

namespace acerlab {

struct Span {
  const char* name;
  int depth;  ///< 0 for a step
  bool is_op;
  double begin, end;  ///< in seconds
  std::vector<kernels::KernelUse> kernels;
};

/// Calls `step` this many times, and gives the spans in the order in which they began, with one named "step"
/// around each call. The steps follow one another from time 0 with no gaps.
///
/// On a GPU the times are those of events between the kernels. A recorded step then runs launch by launch.
std::vector<Span> timeline(Device device, int steps, const std::function<void()>& step);

}  // namespace acerlab
