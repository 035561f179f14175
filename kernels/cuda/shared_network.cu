// The CUDA kernels of kernels/shared_network.h. A slice is the set of row tiles that one block handles.
#define ACERLAB_ROW_LANES 16
#include "kernels/shared_network.h"

#include <optional>

#include "kernels/cuda/shared_tile.cuh"

namespace acerlab::kernels {
namespace cuda {
namespace {

using TileTeam = Team<256>;

/// Calls `visit(first row, rows)` for this block's tiles, which are `gridDim.x` tiles apart.
template <class Visit>
__device__ __forceinline__ void for_each_tile(const TilePlan& plan, int live_rows, Visit visit) {
  const auto slice = static_cast<int>(blockIdx.x), slices = static_cast<int>(gridDim.x);
  for (int first = slice * plan.rows; first < live_rows; first += slices * plan.rows)
    visit(first, std::min(plan.rows, live_rows - first));
}

// One block per slice, learner and channel. Shared memory holds the weights and a tile's activations, so
// global memory sees only the inputs and the heads. Bound by loads from shared memory.
__global__ void __launch_bounds__(TileTeam::kSize, 2)
    shared_forward_kernel(const __grid_constant__ SharedForward op, const __grid_constant__ TilePlan plan) {
  ACERLAB_DYNAMIC_SHARED(float, weights);
  const auto learner = static_cast<int>(blockIdx.y), channel = static_cast<int>(blockIdx.z);
  const int live_rows = op.cells.live_rows(learner), row = row_in_block();
  if (static_cast<int>(blockIdx.x) * plan.rows >= live_rows) return;
  TileTeam::copy(weights, (channel == 0 ? op.weights : op.average).row(learner, 0), op.net.size());
  const SharedTile<TileTeam> tile(op.net, plan, weights + op.net.size());
  for_each_tile(plan, live_rows, [&](int first, int rows) {
    if (row < rows) tile.spread(row, op.cells.row(learner, first + row), op.counts(learner, first + row));
    tile.forward<4>(rows, weights);
    if (row < rows) tile.write_heads(row, {op.heads, learner, first + row, channel});
    sync_lanes();
  });
}

// Blocks are mapped as in the forward kernel, and also accumulate their slice's gradient in shared memory.
// Recomputing the forward pass costs less than storing its activations.
__global__ void __launch_bounds__(TileTeam::kSize, 2)
    shared_backward_kernel(const __grid_constant__ SharedBackward op, const __grid_constant__ TilePlan plan) {
  ACERLAB_DYNAMIC_SHARED(float, weights);
  float* const gradient = weights + op.net.size();
  const auto learner = static_cast<int>(blockIdx.y), channel = static_cast<int>(blockIdx.z);
  const int row = row_in_block();
  TileTeam::copy(weights, op.weights.row(learner, 0), op.net.size());
  TileTeam::sync();
  const SharedTile<TileTeam> tile(op.net, plan, gradient + op.net.size());
  tile.begin_backward(weights, gradient);
  for_each_tile(plan, op.cells.live_rows(learner), [&](int first, int rows) {
    if (row < rows) tile.spread(row, op.cells.row(learner, first + row), op.counts(learner, first + row));
    tile.forward<4>(rows, weights);
    if (row < rows)
      tile.read_cotangents(row, {op.heads, learner, first + row, channel},
                           HeadRows<const float>::row_or_null(op.q_cells, learner, first + row, channel));
    tile.backward(rows, gradient);
  });
  TileTeam::sync();
  TileTeam::copy(op.gradient.row(learner, static_cast<int>(blockIdx.x), channel), gradient, op.net.size());
}

struct Launch {
  TilePlan plan;
  Grid grid;
};

/// Chooses the largest tiles that fit in shared memory, and enough slices to fill the GPU.
std::optional<Launch> plan_launch(Stream stream, const SharedTopology& net, int channels, int learners,
                                  int rows, bool backward) {
  constexpr int kMostSlices = 32;
  const Limits card = limits(stream);
  for (int tile_rows = std::min(rows, TileTeam::kRows); tile_rows > 0; tile_rows /= 2) {
    const TilePlan plan(net, tile_rows, backward);
    const std::size_t bytes = sizeof(float) * ((backward ? 2UL : 1UL) * net.size() + plan.size);
    if (bytes > card.shared_bytes(1)) continue;
    const int to_fill_device = ceil_div(2 * card.multiprocessors, channels * learners);
    const int slices = std::min({to_fill_device, ceil_div(rows, tile_rows), kMostSlices});
    return Launch{plan, {dim3(slices, learners, channels), dim3(TileTeam::kSize), bytes}};
  }
  return {};
}

}  // namespace
}  // namespace cuda

int SharedBackward::cuda_slices(Stream stream, const SharedTopology& net, int channels, int learners,
                                int rows) {
  const auto launch = cuda::plan_launch(stream, net, channels, learners, rows, true);
  return launch ? static_cast<int>(launch->grid.blocks.x) : 0;
}

void SharedForward::on_cuda(Stream stream) const {
  const auto [plan, grid] =
      cuda::plan_launch(stream, net, channels(), cells.learners, cells.rows, false).value();
  cuda::launch(stream, grid, cuda::shared_forward_kernel, *this, plan);
}

void SharedBackward::on_cuda(Stream stream) const {
  const auto [plan, grid] =
      cuda::plan_launch(stream, net, gradient.channels, cells.learners, cells.rows, true).value();
  cuda::launch(stream, grid, cuda::shared_backward_kernel, *this, plan);
}

}  // namespace acerlab::kernels
