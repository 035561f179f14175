#include "kernels/acer.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/retrace-inl.h"

namespace acerlab::kernels {
namespace cuda {

// One warp per episode segment and one lane per turn. 32 turns take one round of loads and at most five
// shuffle steps, whereas the serial recursion would wait on memory at every turn. Latency-bound.
__global__ void retrace_kernel(const __grid_constant__ RetraceTargets op) { retrace_targets(op); }

}  // namespace cuda

void RetraceTargets::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(segments), cuda::retrace_kernel, *this);
}

}  // namespace acerlab::kernels
