#include "bench/updates.h"

#include "engine/threads.h"

namespace acerlab::bench {

Updates::Updates(Device device, const Workload& workload, int learners, int threads)
    : device_(device), learners_(learners), threads_(threads), loops_(device.is_cuda() ? 1 : learners) {
  parallel_for(static_cast<int>(loops_.size()), threads, [&](int i) {
    loops_[i] = std::make_unique<UpdateLoop>(device, workload, device.is_cuda() ? learners : 1);
  });
}

ArrayFile Updates::result() const { return loops_.back()->result(device_.is_cuda() ? learners_ - 1 : 0); }

Rate Updates::time(double seconds) const {
  const auto round = [this] {
    parallel_for(static_cast<int>(loops_.size()), threads_, [this](int i) {
      for (int update = 0; update < kRound; ++update) loops_[i]->update();
    });
    device_.synchronize();
  };
  const auto reset = [this] {
    for (const auto& loop : loops_) loop->reset();
    device_.synchronize();
  };
  return measure({double{kRound} * learners_, round, reset}, seconds);
}

}  // namespace acerlab::bench
