// The CUDA kernel of AcerCotangents (kernels/acer.h), for any number of lanes per row (see lanes.cuh).
#pragma once

#include "kernels/acer.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/cotangents-inl.h"

#include "kernels/cuda/slot_sums.cuh"

ACERLAB_LANES_BEGIN

// One group of lanes per turn, with its workspace in shared memory. Bound by writing the results.
template <class Payloads, int kLeastBlocks>
__global__ void __launch_bounds__(kRowThreads, kLeastBlocks)
    cotangents_kernel(const __grid_constant__ AcerCotangents op) {
  ACERLAB_DYNAMIC_SHARED(float, workspace);
  acer_cotangents<Payloads>(op, workspace + row_in_block() * Payloads::floats(op.space));
}

/// Limits the registers per thread so that at least `kLeastBlocks` blocks fit on a multiprocessor.
template <int kLeastBlocks>
void launch_cotangents(Stream stream, const AcerCotangents& op) {
  const auto with = [&]<class Payloads>(std::type_identity<Payloads> /*type*/) {
    Grid grid = warp_per_row(op.batch.turns);
    grid.shared_bytes = sizeof(float) * kRowsInBlock * Payloads::floats(op.space);
    launch(stream, grid, cotangents_kernel<Payloads, kLeastBlocks>, op);
  };
  if (op.space.samples > 0) return with(std::type_identity<PayloadSamples>());
  if (stream.tuned() && SlotSums::supports(op.space)) return with(std::type_identity<SlotSums>());
  with(std::type_identity<PayloadTable>());
}

ACERLAB_LANES_END
