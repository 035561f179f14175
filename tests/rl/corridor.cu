#include "kernels/cuda/launch.cuh"
#include "tests/rl/corridor.h"

namespace acerlab::test {

// A block of one thread an episode.
__global__ void walk_kernel(const __grid_constant__ Walk op) {
  op.run(static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.x));
}

void Walk::on_cuda(kernels::Stream stream) const {
  kernels::cuda::launch(stream, {dim3(walkers.rows, walkers.learners), dim3(1)}, walk_kernel, *this);
}

}  // namespace acerlab::test
