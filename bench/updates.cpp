#include "bench/updates.h"

#include "engine/ops.h"
#include "engine/views.h"
#include "kernels/cpu/threads.h"
#include "rl/per_learner.h"

namespace acerlab::bench {
namespace {

void set_each_learner(const Tensor& tensor, const std::vector<float>& values) {
  copy_into(tensor,
            broadcast_to(Tensor::from_host(tensor.device(), {tensor.cols()}, values), tensor.shape()));
}

}  // namespace

UpdateLoop::UpdateLoop(Device device, const Workload& workload, int learners)
    : workload_(workload),
      learner_(device, workload.spaces, workload.settings, std::vector(learners, workload.learner)),
      replay_(workload.spaces, learner_.model().space(), workload.settings,
              rl::per_learner(device, std::vector(learners, workload.learner.seed))) {
  set_each_learner(learner_.weights(), workload.weights);
  set_each_learner(learner_.average(), workload.average);
  for (int learner = 0; learner < learners; ++learner) replay_.assign(learner, workload.episodes);
  start_.add(learner_.optimiser().state());
  if (workload.settings.recorded)
    recording_.emplace(
        device, [this] { launch_update(); }, workload.settings.fused ? Fusion::kOn : Fusion::kOff);
}

ArrayFile UpdateLoop::result(int learner) const {
  const auto own = [learner](const Tensor& tensor) { return slice(tensor, kLearners, learner, learner + 1); };
  const Parameters& parameters = learner_.model().parameters();
  const int turns = workload_.turns();
  ArrayFile file;

  // Run the first update directly instead of replaying it, so that its intermediate values can be read.
  reset();
  const Batch batch = replay_.sample();
  const auto [direction, targets, scale, learned, reports, states] = learner_.update(batch);
  const std::vector<int> order = own(batch.order).to_host<int>();
  const auto by_turn = [&](const Tensor& column) {
    const std::vector<float> rows = own(column).to_host();
    std::vector<float> values(turns);
    for (int t = 0; t < turns; ++t) values[t] = rows[order[t]];
    return values;
  };
  file.set("q_ret", {turns}, by_turn(targets));
  if (workload_.settings.trust_region == rl::TrustRegion::kState) {
    file.set("trust_scale", {turns}, by_turn(scale));
  } else {
    file.set("trust_scale", {1}, scale ? own(scale).to_host() : std::vector{0.0F});
  }
  const Tensor gradient =
      direction.correction ? direction.gradient + direction.scale * direction.correction : direction.gradient;
  parameters.store(own(gradient).to_host(), "gradient.", file);

  reset();
  for (int step = 0; step < workload_.steps; ++step) update();
  parameters.store(own(learner_.weights()).to_host(), "params.", file);
  parameters.store(own(learner_.average()).to_host(), "average.", file);
  return file;
}

Updates::Updates(Device device, const Workload& workload, int learners, int threads)
    : learners_(learners),
      groups_(rl::place_learners(device, learners, /*own_streams=*/true)),
      threads_(rl::threads_for(groups_, threads)),
      loops_(groups_.size()) {
  kernels::cpu::parallel_for(static_cast<int>(loops_.size()), threads_, [&](int i) {
    loops_[i] = std::make_unique<UpdateLoop>(groups_[i].device, workload, groups_[i].size);
  });
}

ArrayFile Updates::result() const { return loops_.back()->result(groups_.back().size - 1); }

Rate Updates::time(double seconds) const {
  const auto round = [this] {
    kernels::cpu::parallel_for(static_cast<int>(loops_.size()), threads_, [this](int i) {
      for (int update = 0; update < kRound; ++update) loops_[i]->update();
      groups_[i].device.synchronize();
    });
  };
  const auto reset = [this] {
    for (const auto& loop : loops_) loop->reset();
    for (const rl::Placement& group : groups_) group.device.synchronize();
  };
  return measure({double{kRound} * learners_, round, reset}, seconds);
}

}  // namespace acerlab::bench
