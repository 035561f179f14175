// Splits learners (independent models) into groups that train together on a device.
#pragma once

#include <optional>
#include <vector>

#include "engine/device.h"

namespace acerlab::rl {

/// A group of `size` consecutive learners, starting at `first`, and the device that they train on.
struct Placement {
  int first, size;
  Device device;
  std::optional<OwnStream> stream;  ///< owns the stream of `device`, if the group has its own
};

/// On the CPU each learner is its own group, run by one thread so that its weights stay in that core's cache.
/// On a GPU all form one group, unless `own_streams` is set and the tuned kernels (docs/kernels.md) are used.
/// Many learners then form a few groups, so that one group's update fills the GPU while another only plays.
std::vector<Placement> place_learners(Device device, int learners, bool own_streams);

/// Returns the number of host threads to use: one per group on a GPU, and `threads` on the CPU.
int threads_for(const std::vector<Placement>& groups, int threads);

}  // namespace acerlab::rl
