// Interprets a Program. Neighbouring threads take neighbouring entries, so narrow rows fill the warps and
// coalesce. Latency bounds it, so a block decodes many instructions at once, and a thread issues several
// loads at once.
#include "kernels/program.h"

#include <algorithm>
#include <cstddef>

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/program-inl.h"

namespace acerlab::kernels::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kOperands = Instruction::kOperands;

/// Returns how many neighbouring threads share one output. It fixes the order of a sum, so it must not depend
/// on the tile. Across a strided depth, a warp's eight teams of four still read whole 32-byte sectors.
ACERLAB_HD int team_size(const Instruction& op) {
  if (!is_reduction(op.function) || op.on_integers) return 1;
  if (op.operands[1].depth_stride != 1) return op.depth >= 64 ? 4 : 1;
  return op.depth >= 128 ? kWarp : op.depth >= 16 ? 8 : 1;
}

/// An instruction as one block sees it, in shared memory.
struct Decoded {
  struct alignas(16) Axis {
    std::array<int, kOperands> strides;
    Divisor by_size;
    int size;
  };

  /// Four threads call this, one for each operand. `tile.rows` may include rows that are not live.
  __device__ __forceinline__ void decode(const Instruction& op, const Tile& tile, int operand) {
    op.start(tile, 0, operand, start);
    channel_strides[operand] = op.operands[operand].channel_stride;
    depth_strides[operand] = static_cast<int>(op.operands[operand].depth_stride);
#pragma unroll
    for (int i = 0; i < Instruction::kAxes; ++i) {
      axes[i].strides[operand] = static_cast<int>(op.operands[operand].strides[i]);
      if (operand == 1) axes[i].by_size = op.by_size[i], axes[i].size = op.sizes[i];
    }
    if (operand != 0) return;
    entries = std::max(std::min(tile.rows, op.live_rows(tile.learner) - tile.first), 0) * op.entries_in_row();
    depth = op.live_depth(tile.learner);
    team = runs_by_entry(op) ? 0 : team_size(op);
    function = op.function, rank = op.rank, channels = op.channels;
  }

  using Offsets = std::array<int, kOperands>;
  /// Returns the offset of each of the entries in each operand.
  template <std::size_t kCount>
  __device__ __forceinline__ std::array<Offsets, kCount> offsets_of(std::array<int, kCount> entries) const {
    std::array<Offsets, kCount> offsets{};
    const auto advance = [&](int i, const Axis& axis, int steps) {
#pragma unroll
      for (int operand = 0; operand < kOperands; ++operand)
        offsets[i][operand] += steps * axis.strides[operand];
    };
#pragma unroll 1
    for (const Axis* inner = &axes[rank - 1]; inner != axes.data(); --inner) {
      const Axis axis = *inner;
#pragma unroll
      for (int i = 0; i < int{kCount}; ++i) {
        const int outer = axis.by_size.divide(entries[i]);
        advance(i, axis, entries[i] - outer * axis.size);
        entries[i] = outer;
      }
    }
#pragma unroll
    for (int i = 0; i < int{kCount}; ++i) advance(i, axes[0], entries[i]);
    return offsets;
  }

  __device__ __forceinline__ Place place_of(int channel, int entry) const {
    Place place = start;
    const Offsets offsets = offsets_of(std::array{entry})[0];
#pragma unroll
    for (int i = 0; i < kOperands; ++i) place.offset[i] += channel * channel_strides[i] + offsets[i];
    return place;
  }

  std::array<Axis, Instruction::kAxes> axes;
  Place start;
  std::array<std::int64_t, kOperands> channel_strides;
  std::array<int, kOperands> depth_strides;
  Function function;
  int rank, channels, entries, depth;
  int team;  ///< 0 if the instruction has no vector form
};

/// Computes one of the elementwise functions for all the values, with a single branch.
template <Function kFirst = Function::kIdentity, Function kLast = Function::kWhere, std::size_t kCount>
__device__ __forceinline__ void evaluate_all(Function function,
                                             std::array<std::array<float, kOperands>, kCount>& values) {
  if constexpr (kFirst == kLast) {
#pragma unroll
    for (auto& own : values) own[0] = evaluate(kFirst, own[1], own[2], own[3]);
  } else {
    constexpr int kMiddle = (static_cast<int>(kFirst) + static_cast<int>(kLast)) / 2;
    function <= Function{kMiddle} ? evaluate_all<kFirst, Function{kMiddle}>(function, values)
                                  : evaluate_all<Function{kMiddle + 1}, kLast>(function, values);
  }
}

/// Computes kCount entries, `apart` from each other. Those beyond the last entry repeat the first one's
/// loads.
template <std::size_t kCount>
__device__ __forceinline__ void map(const Decoded& op, int channel, unsigned first, unsigned apart) {
  const auto exists = [&](int i) { return first + i * apart < static_cast<unsigned>(op.entries); };
  std::array<int, kCount> entries;
#pragma unroll
  for (int i = 0; i < int{kCount}; ++i) entries[i] = static_cast<int>(exists(i) ? first + i * apart : first);
  const auto offsets = op.offsets_of(entries);
  const auto start_of = [&](int operand) {
    return &op.start.at(operand, channel * op.channel_strides[operand]);
  };
  const int inputs = op.function < Function::kAdd ? 1 : op.function < Function::kWhere ? 2 : 3;

  std::array<std::array<float, kOperands>, kCount> values{};
#pragma unroll
  for (int operand = 1; operand < kOperands && operand <= inputs; ++operand) {
    const float* const input = start_of(operand);
#pragma unroll
    for (int i = 0; i < int{kCount}; ++i) values[i][operand] = input[offsets[i][operand]];
  }
  evaluate_all(op.function, values);
  float* const out = start_of(0);
#pragma unroll
  for (int i = 0; i < int{kCount}; ++i) {
    if (exists(i)) out[offsets[i][0]] = values[i][0];
  }
}

/// Calls `take(i, a, b)` for every `step`th index i along the depth, in order, and loads several ahead.
template <class Take>
__device__ __forceinline__ void along_depth(const Decoded& op, const Place& place, int first, int step,
                                            int depth, Take take) {
  constexpr int kAhead = 6;
  const float *const a = &place.at(1), *const b = &place.at(2);
  const int a_stride = op.depth_strides[1], b_stride = op.depth_strides[2];
  for (; first < depth; first += kAhead * step) {
    std::array<std::array<float, 2>, kAhead> loaded{};
#pragma unroll
    for (int j = 0, i = first; j < kAhead; ++j, i += step) {
      if (i < depth) loaded[j] = {a[i * a_stride], b[i * b_stride]};
    }
#pragma unroll
    for (int j = 0, i = first; j < kAhead; ++j, i += step) {
      if (i < depth) take(i, loaded[j][0], loaded[j][1]);
    }
  }
}

/// The whole warp must call this. A thread with no output of its own passes a depth of 0.
template <Function kReduction>
__device__ __forceinline__ float reduce(const Decoded& op, const Place& place, int depth) {
  Accumulator own{neutral(kReduction), 0};
  along_depth(op, place, lane() & (op.team - 1), op.team, depth, [&](int, float value, float counts) {
    if (counts != 0) own.add(kReduction, value);
  });
  for (int by = op.team / 2; by > 0; by /= 2)
    own.total = fold(kReduction, own.total, __shfl_xor_sync(kFullWarp, own.total, by));
  return own.total;
}

__device__ __forceinline__ void reduce_all(const Decoded& op, int channel, unsigned thread,
                                           unsigned threads) {
  const int shift = __popc(op.team - 1);
  const auto entries = static_cast<unsigned>(op.entries);
  // The loop's condition is the same for a whole warp, as the shuffles require.
  for (unsigned first = (thread - lane()) >> shift; first < entries; first += threads >> shift) {
    const unsigned entry = first + (lane() >> shift);
    const Place place = op.place_of(channel, static_cast<int>(std::min(entry, entries - 1)));
    const int depth = entry < entries ? op.depth : 0;
    const float total = op.function == Function::kSum ? reduce<Function::kSum>(op, place, depth)
                                                      : reduce<Function::kMax>(op, place, depth);
    if (entry < entries && (lane() & (op.team - 1)) == 0) place.at(0) = total;
  }
}

/// Computes one output of a product, or one line of a scan.
__device__ __forceinline__ void run_line(const Decoded& op, const Place& place) {
  const bool is_scan = op.function == Function::kScan;
  float total = 0;
  along_depth(op, place, 0, 1, op.depth, [&](int i, float a, float b) {
    total = !is_scan ? total + a * b : i == 0 ? b : a * total + b;
    if (is_scan) place.at(0, i * op.depth_strides[0]) = total;
  });
  if (!is_scan) place.at(0) = total;
}

/// Shares the tile's entries among `threads` threads, of which the caller is number `thread`.
__device__ __forceinline__ void run(const Decoded& op, const Instruction& whole, int channel, unsigned thread,
                                    unsigned threads) {
  const auto entries = static_cast<unsigned>(op.entries);
  if (op.team > 0 && is_elementwise_on_vectors(op.function)) {
    for (; thread + threads < entries; thread += 4 * threads) map<4>(op, channel, thread, threads);
    if (thread < entries) map<1>(op, channel, thread, 0);
  } else if (op.team > 0 && is_reduction(op.function)) {
    reduce_all(op, channel, thread, threads);
  } else {
    for (; thread < entries; thread += threads) {
      const Place place = op.place_of(channel, static_cast<int>(thread));
      op.team > 0 ? run_line(op, place) : run_entry(op.function, whole, place, op.depth);
    }
  }
}

/// A block runs every instruction on its own tile, whose intermediate values stay in shared memory.
__global__ void __launch_bounds__(kThreads, 8)
    run_tiles(const Instruction* instructions, int count, int tile_rows) {
  constexpr int kAtOnce = 16;
  ACERLAB_SHARED(std::byte[kAtOnce * sizeof(Decoded)], bytes);
  auto* const decoded = reinterpret_cast<Decoded*>(bytes);
  ACERLAB_DYNAMIC_SHARED(float, scratch);
  const Tile tile{static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.x) * tile_rows, tile_rows, scratch};
  const auto thread = static_cast<int>(threadIdx.x);
  // Most of a batch's rows are usually dead.
  bool is_live = false;
  for (int i = thread; i < count; i += kThreads)
    is_live |= tile.first < instructions[i].live_rows(tile.learner);
  if (__syncthreads_count(is_live ? 1 : 0) == 0) return;

  for (; count > 0; count -= kAtOnce, instructions += kAtOnce) {
    const int now = std::min(count, int{kAtOnce});
    if (const int own = thread / kOperands; own < now)
      decoded[own].decode(instructions[own], tile, thread % kOperands);
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < now; ++i) {
#pragma unroll 1
      for (int channel = 0; channel < decoded[i].channels; ++channel)
        run(decoded[i], instructions[i], channel, thread, kThreads);
      __syncthreads();
    }
  }
}

/// Each z index of the grid runs one instruction over all its rows. The blocks along x take its channels in
/// turn.
__global__ void __launch_bounds__(kThreads, 8)
    run_side_by_side(ACERLAB_ONE_FOR_GRID(Instruction) only, const Instruction* instructions, int channels) {
  ACERLAB_SHARED(std::byte[sizeof(Decoded)], bytes);
  auto& decoded = *reinterpret_cast<Decoded*>(bytes);
  const Instruction& op = instructions != nullptr ? instructions[blockIdx.z] : only;
  const int learner = static_cast<int>(blockIdx.y), channel = static_cast<int>(blockIdx.x % channels);
  if (learner >= op.learners || channel >= op.channels) return;
  if (threadIdx.x < kOperands)
    decoded.decode(op, {learner, 0, op.rows, nullptr}, static_cast<int>(threadIdx.x));
  __syncthreads();
  run(decoded, op, channel, blockIdx.x / channels * kThreads + threadIdx.x, gridDim.x / channels * kThreads);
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
  constexpr int kEntriesInThread = 16, kBlocksToFillGpu = 4096;
  std::int64_t threads = 1;
  int learners = 1, channels = 1;
  for (const Instruction& op : instructions) {
    const std::int64_t entries = std::int64_t{op.rows} * op.entries_in_row();
    threads = std::max(threads, op.depth > 1 ? entries * cuda::team_size(op) : entries / kEntriesInThread);
    learners = std::max(learners, op.learners);
    channels = std::max(channels, op.channels);
  }
  const auto blocks = static_cast<unsigned>(
      std::min<std::int64_t>((threads - 1) / cuda::kThreads, kBlocksToFillGpu / learners) + 1);
  cuda::launch(stream, {dim3(blocks * channels, learners, count), dim3(cuda::kThreads)},
               cuda::run_side_by_side, first, on_device, channels);
}

}  // namespace acerlab::kernels
