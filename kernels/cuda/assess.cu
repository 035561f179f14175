#include "kernels/acer.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/cuda/short_rows.h"
#include "kernels/rows/assess-inl.h"

namespace acerlab::kernels {
namespace cuda {

// One warp per turn, with lanes over the actions. Bound by the latency of its chain of warp reductions.
__global__ void assess_turns_kernel(const __grid_constant__ AssessTurns op) { assess_turns(op); }

}  // namespace cuda

void AssessTurns::on_cuda(Stream stream) const {
  if (cuda::launch_on_short_rows(stream, *this)) return;
  cuda::launch(stream, cuda::warp_per_row(batch.turns), cuda::assess_turns_kernel, *this);
}

}  // namespace acerlab::kernels
