#include "kernels/diagnostics.h"

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/diagnostics-inl.h"

namespace acerlab::kernels {
namespace cuda {

// One warp per row of `op.sums`. Most updates only increment counters, so launch latency dominates.
__global__ void diagnostics_kernel(const __grid_constant__ AddDiagnostics op) { add_diagnostics(op); }

}  // namespace cuda

void AddDiagnostics::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(sums), cuda::diagnostics_kernel, *this);
}

}  // namespace acerlab::kernels
