#include "kernels/sequences.h"

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/sequences-inl.h"

namespace acerlab::kernels {
namespace cuda {

// One warp per segment, with lanes over the columns. Latency-bound.
__global__ void carry_kernel(const __grid_constant__ Carry op) { carry(op); }

// One warp per place in the table.
__global__ void move_turns_kernel(const __grid_constant__ MoveTurns op) { move_turns(op); }

// One warp per segment.
__global__ void refresh_states_kernel(const __grid_constant__ RefreshStates op) { refresh_states(op); }

}  // namespace cuda

void RefreshStates::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(sequences.segments), cuda::refresh_states_kernel, *this);
}

void Carry::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(sequences.segments), cuda::carry_kernel, *this);
}

void MoveTurns::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::warp_per_row(to.learners, way == Way::kToRows ? from.rows : to.rows),
               cuda::move_turns_kernel, *this);
}

}  // namespace acerlab::kernels
