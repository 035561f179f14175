#include "bench/updates.h"

#include "engine/threads.h"

namespace acerlab::bench {

Updates::Updates(Device device, const Workload& workload, int learners, int threads)
    : learners_(learners),
      groups_(rl::split_into_groups(device, learners, /*own_streams=*/true)),
      threads_(rl::threads_for(groups_, threads)),
      loops_(groups_.size()) {
  parallel_for(static_cast<int>(loops_.size()), threads_, [&](int i) {
    loops_[i] = std::make_unique<UpdateLoop>(groups_[i].device, workload, groups_[i].size);
  });
}

ArrayFile Updates::result() const { return loops_.back()->result(groups_.back().size - 1); }

Rate Updates::time(double seconds) const {
  const auto round = [this] {
    parallel_for(static_cast<int>(loops_.size()), threads_, [this](int i) {
      for (int update = 0; update < kRound; ++update) loops_[i]->update();
      groups_[i].device.synchronize();
    });
  };
  const auto reset = [this] {
    for (const auto& loop : loops_) loop->reset();
    for (const rl::Group& group : groups_) group.device.synchronize();
  };
  return measure({double{kRound} * learners_, round, reset}, seconds);
}

}  // namespace acerlab::bench
