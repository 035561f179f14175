// Backpropagates to the hidden layers' activations on tensor cores. network.cuh defines the terms.
#include "kernels/cuda/tensor/network.cuh"

namespace acerlab::kernels::cuda::tensor {

/// The most 16-deep steps in shared memory at once. Three blocks then fit on an H100's multiprocessor.
inline constexpr int kDeep = 5;

// One block per channel, tile of rows and span of trunk layer `index`. The heads are concatenated along the
// depth of a single product, so that narrow heads share one pass and one wait for memory.
__global__ void __launch_bounds__(kThreads, 3)
    pull_back_kernel(const __grid_constant__ NetworkBackward op, int index, int deep) {
  ACERLAB_DYNAMIC_SHARED(Operands<kSpan>, storage);
  using Steps = Strip<kDepth, kDeep, Operands<kSpan>::kPitch>;
  const int width = op.net.trunk[index].out;
  const RowTile tile = own_tile(spans_in(width), op.gradient.channels, op.cells);
  const int first = static_cast<int>(blockIdx.x) % spans_in(width) * span_cols(width);
  const int cols = std::min(span_cols(width), width - first);
  if (tile.rows <= 0) return;
  const int warp = own_warp();
  const RowTile own = warp_rows(tile, warp);
  const Level above{op.net, index + 1};

  Tile<kSpan> sums;
#pragma unroll 1
  for (int layer = 0, col = 0; layer < above.size();) {
    __syncthreads();
    int steps = 0;
    while (layer < above.size() && steps < deep) {
      const Cotangent dy = Cotangent::of(op, above, layer, tile);
      const int count = dy.dense.rows > 0 ? std::min(deep - steps, fragments_in(dy.dense.cols - col)) : 0;
      const Window weights = weights_of(above[layer], op.weights.row(tile.learner, 0)).from(first, col);
#pragma unroll 1
      for (int n = warp; n < fragments_in(cols) && count > 0; n += kWarps)
        weights.from(n * kFragment, 0).copy_to(Steps{storage[steps].right() + n, count});
#pragma unroll 1
      for (int m = warp * kDown; m < (warp + 1) * kDown && count > 0; ++m)
        dy.copy_to(Steps{storage[steps].left() + m, count}, m * kFragment, col);
      steps += count;
      col += count * kFragment;
      if (count == 0 || col >= dy.dense.cols) ++layer, col = 0;
    }
    await_operands();
    if (own.rows > 0)
      multiply<kDepth, kDepth>(sums, warp, storage, steps, leading_fragments(fragments_in(cols)));
  }
  const Matrix<const float> hidden =
      matrix(op.hidden, own.learner).from(own.first, op.net.column[index] + first);
  sums.pass_where_positive(window(hidden, own.rows, cols));
  sums.store(op.net.output(own.of(op.inner), index).from(0, first), own.rows, cols);
}

void pull_back(Stream stream, const NetworkBackward& op, int lowest) {
  const int deep = steps_that_fit(stream, kDeep);
  for (int index = op.net.depth - 1; index >= lowest; --index) {
    const dim3 blocks = tile_grid(spans_in(op.net.trunk[index].out), op.gradient.channels, op.cells);
    launch(stream, {blocks, dim3(kThreads), deep * sizeof(Operands<kSpan>)}, pull_back_kernel, op, index,
           deep);
  }
}

}  // namespace acerlab::kernels::cuda::tensor
