#include "kernels/shared_network.h"

#include "kernels/cuda/block.cuh"
#include "kernels/rows/shared_network-inl.h"

namespace acerlab::kernels {
namespace cuda {
namespace {

constexpr int kSharedThreads = 256;
using Pass = SharedTile<ThreadBlock<kSharedThreads>>;

/// This block's learner and channel, with all their rows.
__device__ RowTile own_rows(const In<Cell>& cells) {
  const int learner = static_cast<int>(blockIdx.y);
  return {learner, static_cast<int>(blockIdx.z), 0, cells.live_rows(learner)};
}

template <class Body>
__device__ void for_each_weight(const SharedTopology& net, Body body) {
  for (int i = static_cast<int>(threadIdx.x); i < net.size(); i += kSharedThreads) body(i);
}

// A block takes one channel of every `slices`-th tile of a learner. Shared memory holds the weights and all
// of a tile's activations, so only cells come in and only heads go out. Bound by loads from shared memory.
__global__ void __launch_bounds__(kSharedThreads, 2)
    shared_forward_kernel(const __grid_constant__ SharedForward op) {
  ACERLAB_DYNAMIC_SHARED(float, weights);
  const RowTile all = own_rows(op.cells);
  const int slice = static_cast<int>(blockIdx.x);
  if (slice * op.plan.workspace.rows >= all.rows) return;
  const float* const source = (all.channel == 0 ? op.weights : op.average).row(all.learner, 0);
  for_each_weight(op.net, [&](int i) { weights[i] = source[i]; });
  const Pass pass(op.net, op.plan.workspace, weights + op.net.size(), weights);
  for_each_tile(op.plan, slice, all, [&](const RowTile& tile) {
    pass.forward(tile, op.cells, op.counts);
    pass.write(tile, op.heads);
  });
}

// The same, and the slice's gradient is summed in shared memory too. Each of its entries has one thread,
// which takes the rows in order, so nothing is atomic.
__global__ void __launch_bounds__(kSharedThreads, 2)
    shared_backward_kernel(const __grid_constant__ SharedBackward op) {
  ACERLAB_DYNAMIC_SHARED(float, weights);
  float* const gradient = weights + op.net.size();
  const RowTile all = own_rows(op.cells);
  const int slice = static_cast<int>(blockIdx.x);
  for_each_weight(op.net, [&](int i) {
    weights[i] = op.weights.row(all.learner, 0)[i];
    gradient[i] = 0;
  });
  __syncthreads();
  const Pass pass(op.net, op.plan.workspace, gradient + op.net.size(), weights);
  pass.begin_backward();
  for_each_tile(op.plan, slice, all, [&](const RowTile& tile) {
    pass.forward(tile, op.cells, op.counts);
    pass.backward(tile, op, gradient);
  });
  for_each_weight(op.net, [&](int i) { op.gradient.row(all.learner, slice, all.channel)[i] = gradient[i]; });
}

std::size_t shared_bytes(const SharedTopology& net, const SharedWorkspace& workspace, bool backward) {
  return sizeof(float) * ((backward ? 2UL : 1UL) * net.size() + workspace.size);
}

}  // namespace
}  // namespace cuda

SharedPlan SharedPlan::for_cuda(Stream stream, const SharedTopology& net, int channels, int learners,
                                int rows, bool backward) {
  constexpr int kTileNodes = 128;  // at 16 units, a piece of a product for each thread
  constexpr int kMostTileRows = 32, kMostSlices = 32;
  const auto [multiprocessors, room] = cuda::limits(stream);
  for (int tile = std::clamp(kTileNodes / net.nodes, 1, std::min(rows, kMostTileRows)); tile > 0; tile /= 2) {
    const SharedWorkspace workspace(net, tile, backward, SharedWorkspace::kBankPadding);
    if (cuda::shared_bytes(net, workspace, backward) > room) continue;
    const int to_fill_device = ceil_div(2 * multiprocessors, channels * learners);
    return {workspace, std::min({to_fill_device, ceil_div(rows, tile), kMostSlices})};
  }
  return {{}, 0};
}

void SharedForward::on_cuda(Stream stream) const {
  const cuda::Grid grid{dim3(plan.slices, cells.learners, channels()), dim3(cuda::kSharedThreads),
                        cuda::shared_bytes(net, plan.workspace, false)};
  cuda::launch(stream, grid, cuda::shared_forward_kernel, *this);
}

void SharedBackward::on_cuda(Stream stream) const {
  const cuda::Grid grid{dim3(plan.slices, cells.learners, gradient.channels), dim3(cuda::kSharedThreads),
                        cuda::shared_bytes(net, plan.workspace, true)};
  cuda::launch(stream, grid, cuda::shared_backward_kernel, *this);
}

}  // namespace acerlab::kernels
