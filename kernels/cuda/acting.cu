#include "kernels/acting.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/acting-inl.h"

namespace acerlab::kernels {
namespace cuda {

// One warp per episode, with lanes over the actions. All lanes make the same random draws. Latency-bound.
__global__ void choose_actions_kernel(const __grid_constant__ ChooseActions op) { choose_actions(op); }

// One warp per learner (see kernels/view.h), with one lane per episode.
__global__ void tally_turn_kernel(const __grid_constant__ TallyTurn op) {
  const int learner = static_cast<int>(blockIdx.x);
  float running = 0;
  for (int row = lane(); row < op.after.rows; row += kWarp) {
    if (op.tally(learner, row)) running = static_cast<float>(row + 1);
  }
  running = largest(running);
  if (leads()) op.live(learner) = static_cast<int>(running);
}

__global__ void count_episodes_kernel(const __grid_constant__ CountEpisodes op) {
  const int learner = static_cast<int>(blockIdx.x) * kWarp + lane();
  if (learner < op.episodes.learners) op.count(learner);
}

}  // namespace cuda

void ChooseActions::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(heads.policy), cuda::choose_actions_kernel, *this);
}

void TallyTurn::on_cuda(Stream stream) const {
  cuda::launch(stream, {dim3(after.learners), dim3(cuda::kWarp)}, cuda::tally_turn_kernel, *this);
}

void CountEpisodes::on_cuda(Stream stream) const {
  const cuda::Grid grid{dim3(ceil_div(episodes.learners, cuda::kWarp)), dim3(cuda::kWarp)};
  cuda::launch(stream, grid, cuda::count_episodes_kernel, *this);
}

}  // namespace acerlab::kernels
