#include <array>

#include "kernels/acer.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/trust-inl.h"

namespace acerlab::kernels {
namespace cuda {

// For short rows, such as a turn's logits: one warp per row.
__global__ void trust_scale_kernel(const __grid_constant__ TrustScale op) { trust_scales(op); }

// For long rows, such as a network's weights: one block per row. Its 32 warps each reduce a share, and
// combine the results in shared memory. Bound by one multiprocessor's bandwidth.
__global__ void __launch_bounds__(kWarp* kWarp)
    wide_trust_scale_kernel(const __grid_constant__ TrustScale op) {
  using Shares = std::array<Alignment, kWarp>;
  ACERLAB_SHARED(Shares, shares);
  const int learner = static_cast<int>(blockIdx.y);
  const int row = static_cast<int>(blockIdx.x);
  if (row >= op.first.live_rows(learner)) return;

  const Share share{warp_in_block(), kWarp};
  const Alignment own = align(op, learner, row, share);
  if (leads()) shares[share.index] = own;
  __syncthreads();
  settle(op, learner, row, share, {sum(shares[lane()].k_dot_g), sum(shares[lane()].k_dot_k)});
}

}  // namespace cuda

void TrustScale::on_cuda(Stream stream) const {
  constexpr int kWide = 2 * cuda::kWarp * cuda::kWarp;
  if (first.cols < kWide)
    return cuda::launch(stream, cuda::warp_per_row(first), cuda::trust_scale_kernel, *this);
  const cuda::Grid grid{dim3(first.rows, first.learners), dim3(cuda::kWarp * cuda::kWarp)};
  cuda::launch(stream, grid, cuda::wide_trust_scale_kernel, *this);
}

}  // namespace acerlab::kernels
