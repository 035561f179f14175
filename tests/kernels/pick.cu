#include "kernels/acting.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/acting-inl.h"
#include "tests/kernels/pick.h"

namespace acerlab::kernels {
namespace cuda {

__global__ void pick_kernel(const __grid_constant__ Pick op) {
  const int picked = pick(op.weights.data, op.weights.cols, op.draw, -1);
  if (leads()) op.picked(0) = picked;
}

}  // namespace cuda

void Pick::on_cuda(Stream stream) const {
  cuda::launch(stream, {dim3(1), dim3(cuda::kWarp)}, cuda::pick_kernel, *this);
}

}  // namespace acerlab::kernels
