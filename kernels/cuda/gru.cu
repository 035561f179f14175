// One warp per segment. Latency-bound, since each turn needs the one before.
#include "kernels/gru.h"

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/gru-inl.h"

namespace acerlab::kernels {
namespace cuda {

__global__ void gru_forward_kernel(const __grid_constant__ GruForward op) { gru_forward(op); }
__global__ void gru_backward_kernel(const __grid_constant__ GruBackward op) { gru_backward(op); }

}  // namespace cuda

void GruForward::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(sequences.segments), cuda::gru_forward_kernel, *this);
}

void GruBackward::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(sequences.segments), cuda::gru_backward_kernel, *this);
}

}  // namespace acerlab::kernels
