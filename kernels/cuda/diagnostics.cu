#include "kernels/diagnostics.h"

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/diagnostics-inl.h"

namespace acerlab::kernels {
namespace cuda {

// A warp a share. In most updates it only counts, so it takes a launch's latency.
__global__ void diagnostics_kernel(const __grid_constant__ AddDiagnostics op) { add_diagnostics(op); }

}  // namespace cuda

void AddDiagnostics::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(sums), cuda::diagnostics_kernel, *this);
}

}  // namespace acerlab::kernels
