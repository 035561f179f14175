#include "kernels/cuda/lanes.cuh"
#include "tests/engine/softplus/softplus.h"
// The kernel needs both of the headers above.
#include "tests/engine/softplus/softplus-inl.h"

namespace acerlab::kernels {

__global__ void softplus_kernel(const __grid_constant__ Softplus op) { cuda::softplus(op); }

void Softplus::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(x), softplus_kernel, *this);
}

}  // namespace acerlab::kernels
