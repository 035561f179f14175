#include "rl/placement.h"

#include <algorithm>

namespace acerlab::rl {

std::vector<Placement> place_learners(Device device, int learners, bool own_streams) {
  constexpr int kMostOnGpu = 4, kLeastLearners = 64;  // a smaller group's update would not fill an H100
  const bool overlap = own_streams && device.kernels() == Kernels::kTuned;
  const int count = !device.is_cuda() ? learners
                    : overlap         ? std::clamp(learners / kLeastLearners, 1, kMostOnGpu)
                                      : 1;
  std::vector<Placement> groups;
  for (int first = 0; first < learners; first += groups.back().size) {
    const int size = kernels::ceil_div(learners - first, count - static_cast<int>(groups.size()));
    Placement& group = groups.emplace_back(Placement{first, size, device});
    if (own_streams) group.device = group.stream.emplace(device).device();
  }
  return groups;
}

// A CUDA stream's queue is finite, so a thread that fed two would block on one while the other sat idle.
int threads_for(const std::vector<Placement>& groups, int threads) {
  return groups.front().device.is_cuda() ? static_cast<int>(groups.size()) : threads;
}

}  // namespace acerlab::rl
