// Interprets a Program. A thread takes one entry at a time, and neighbouring threads take neighbouring
// entries, so narrow rows fill the warps and coalesce.
#include "kernels/program.h"

#include <algorithm>

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/program-inl.h"

namespace acerlab::kernels::cuda {
namespace {

constexpr int kThreads = 128;

/// Returns how many neighbouring threads share one output. It fixes the order of a sum, so it must not depend
/// on the tile. Across a strided depth, a warp's eight teams of four still read whole 32-byte sectors.
ACERLAB_HD int team_size(const Instruction& op) {
  if (!is_reduction(op.function) || op.on_integers) return 1;
  if (op.operands[1].depth_stride != 1) return op.depth >= 64 ? 4 : 1;
  return op.depth >= 128 ? kWarp : op.depth >= 16 ? 8 : 1;
}

__device__ __forceinline__ Place place_of(const Instruction& op, const Tile& tile, int channel,
                                          unsigned entry) {
  Place place = op.start(tile, channel);
  for (int axis = op.rank - 1; axis > 0; --axis) {
    const auto size = static_cast<unsigned>(op.sizes[axis]);
    op.advance(place, axis, static_cast<int>(entry % size));
    entry /= size;
  }
  op.advance(place, 0, static_cast<int>(entry));
  return place;
}

/// The whole warp must call this. A thread with no output of its own passes a depth of 0.
__device__ __forceinline__ float reduce(const Instruction& op, const Place& place, int depth, int team) {
  const std::int64_t stride = op.operands[1].depth_stride, flag_stride = op.operands[2].depth_stride;
  Accumulator own{neutral(op.function), 0};
  for (int i = lane() % team; i < depth; i += team) {
    if (place.at(2, i * flag_stride) != 0) own.add(op.function, place.at(1, i * stride));
  }
  for (int by = team / 2; by > 0; by /= 2)
    own.total = fold(op.function, own.total, __shfl_xor_sync(kFullWarp, own.total, by));
  return own.total;
}

__device__ __forceinline__ void scan(const Instruction& op, const Place& place, int depth) {
  const auto at = [&](int operand, int i) -> float& {
    return place.at(operand, i * op.operands[operand].depth_stride);
  };
  float state = 0;
  for (int i = 0; i < depth; ++i) at(0, i) = state = i == 0 ? at(2, i) : at(1, i) * state + at(2, i);
}

__device__ __forceinline__ float dot(const Instruction& op, const Place& place, int depth) {
  const std::int64_t a_step = op.operands[1].depth_stride, b_step = op.operands[2].depth_stride;
  float total = 0;
  for (int i = 0; i < depth; ++i) total += place.at(1, i * a_step) * place.at(2, i * b_step);
  return total;
}

/// Shares the tile's entries among `threads` threads, of which the caller is number `thread`.
__device__ __forceinline__ void run(const Instruction& op, const Tile& tile, unsigned thread,
                                    unsigned threads) {
  const auto entries = static_cast<unsigned>(tile.rows * op.entries_in_row());
  const int team = team_size(op), depth = op.live_depth(tile.learner);
  for (int channel = 0; channel < op.channels; ++channel) {
    // The loop's condition is the same for a whole warp, as a reduction's shuffles require.
    for (unsigned first = (thread - lane()) / team; first < entries; first += threads / team) {
      const unsigned entry = first + lane() / team;
      const Place place = place_of(op, tile, channel, entry);
      if (is_reduction(op.function) && !op.on_integers) {
        const float total = reduce(op, place, entry < entries ? depth : 0, team);
        if (entry < entries && lane() % team == 0) place.at(0) = total;
      } else if (entry >= entries) {
        continue;
      } else if (runs_by_entry(op)) {
        run_entry(op.function, op, place, depth);
      } else if (op.function == Function::kScan) {
        scan(op, place, depth);
      } else if (op.function == Function::kProduct) {
        place.at(0) = dot(op, place, depth);
      } else {
        place.at(0) = evaluate(op.function, place.at(1), place.at(2), place.at(3));
      }
    }
  }
}

/// A block runs every instruction on its own tile, whose intermediate values stay in shared memory.
__global__ void __launch_bounds__(kThreads)
    run_tiles(const Instruction* instructions, int count, int tile_rows) {
  ACERLAB_DYNAMIC_SHARED(float, scratch);
  const int learner = static_cast<int>(blockIdx.y), first = static_cast<int>(blockIdx.x) * tile_rows;
  for (const Instruction* op = instructions; op != instructions + count; ++op) {
    const int rows = std::min(tile_rows, op->live_rows(learner) - first);
    if (rows <= 0) continue;
    run(*op, {learner, first, rows, scratch}, threadIdx.x, kThreads);
    __syncthreads();
  }
}

/// Each z index of the grid runs one instruction over all its rows.
__global__ void __launch_bounds__(kThreads)
    run_side_by_side(const __grid_constant__ Instruction only, const Instruction* instructions) {
  const Instruction& op = instructions != nullptr ? instructions[blockIdx.z] : only;
  if (const int learner = static_cast<int>(blockIdx.y); learner < op.learners)
    run(op, {learner, 0, op.live_rows(learner), nullptr}, blockIdx.x * kThreads + threadIdx.x,
        gridDim.x * kThreads);
}

}  // namespace
}  // namespace acerlab::kernels::cuda

namespace acerlab::kernels {

void Program::on_cuda(Stream stream) const {
  const Instruction& first = instructions.front();
  const int count = static_cast<int>(instructions.size());
  if (tile_rows > 0) {
    const cuda::Grid grid{dim3(ceil_div(first.rows, tile_rows), first.learners), dim3(cuda::kThreads),
                          scratch_floats * sizeof(float)};
    return cuda::launch(stream, grid, cuda::run_tiles, on_device, count, tile_rows);
  }
  constexpr int kEntriesInThread = 8, kMostBlocks = 1 << 16;
  std::int64_t threads = 1;
  int learners = 1;
  for (const Instruction& op : instructions) {
    const std::int64_t entries = std::int64_t{op.rows} * op.entries_in_row();
    threads = std::max(threads, op.depth > 1 ? entries * cuda::team_size(op) : entries / kEntriesInThread);
    learners = std::max(learners, op.learners);
  }
  const auto blocks =
      static_cast<unsigned>(std::min<std::int64_t>((threads - 1) / cuda::kThreads + 1, kMostBlocks));
  cuda::launch(stream, {dim3(blocks, learners, count), dim3(cuda::kThreads)}, cuda::run_side_by_side, first,
               on_device);
}

}  // namespace acerlab::kernels
