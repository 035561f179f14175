// How learners are shared out on a device.
#pragma once

#include <optional>
#include <vector>

#include "engine/device.h"

namespace acerlab::rl {

/// Which consecutive learners step together as one group, and where.
struct Placement {
  int first, size;
  Device device;
  std::optional<OwnStream> stream;  ///< that of `device`, if it is the group's alone
};

/// On the CPU each learner is a group, which a thread takes whole, so its weights stay in that core's cache.
/// On a GPU all are one. But with `own_streams` and the tuned kernels, many learners are a few groups:
/// playing leaves most of a GPU idle, and one group's update then fills it.
std::vector<Placement> place_learners(Device device, int learners, bool own_streams);

/// How many threads keep these groups busy, where the CPU's would have `threads`.
int threads_for(const std::vector<Placement>& groups, int threads);

}  // namespace acerlab::rl
