#define ACERLAB_ROW_LANES 8
#include "kernels/cuda/short_rows.h"

#include "kernels/cuda/cotangents.cuh"
#include "kernels/rows/assess-inl.h"
#include "kernels/rows/replay-inl.h"

namespace acerlab::kernels::cuda {
namespace {

/// Longer rows keep a whole warp busy. Small batches also use whole warps, which gives lower latency.
constexpr int kLongestRow = 2 * kWarp;

template <class T>
bool supports(Stream stream, const View<T>& turns, int cols) {
  return stream.tuned() && cols <= kLongestRow && are_many_rows(turns.learners, turns.rows);
}

int widest_head(const ActionSpace& space) {
  return std::max(space.summaries(), space.master ? space.head_width() : 0);
}

// These kernels are memory-bound, so their launch bounds ask for as many warps as fit without spills.
__global__ void __launch_bounds__(kRowThreads, 8)
    short_gather_kernel(const __grid_constant__ GatherTurns op) {
  gather_slot_row(op, static_cast<int>(blockIdx.y), warp_row());
}

__global__ void __launch_bounds__(kRowThreads, 8)
    short_assess_kernel(const __grid_constant__ AssessTurns op) {
  assess_turns(op);
}

constexpr int kCotangentBlocks = 5;

}  // namespace

bool launch_on_short_rows(Stream stream, const GatherTurns& op) {
  const bool supported =
      supports(stream, op.batch.turns, std::max(op.batch.mask.cols, op.batch.mu_payload.cols));
  if (supported)
    launch(stream, warp_per_row(op.draws.learners, op.draws.rows * op.memory.slot_rows()),
           short_gather_kernel, op);
  return supported;
}

bool launch_on_short_rows(Stream stream, const AssessTurns& op) {
  const bool supported = supports(stream, op.batch.turns, widest_head(op.space));
  if (supported) launch(stream, warp_per_row(op.batch.turns), short_assess_kernel, op);
  return supported;
}

bool launch_on_short_rows(Stream stream, const AcerCotangents& op) {
  const bool supported = supports(stream, op.batch.turns, widest_head(op.space));
  if (supported) launch_cotangents<kCotangentBlocks>(stream, op);
  return supported;
}

}  // namespace acerlab::kernels::cuda
