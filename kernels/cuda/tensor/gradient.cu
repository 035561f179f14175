// Computes every layer's weight gradient xᵀ·dy, a sum over the batch's rows, in one launch on tensor cores.
// A level is one trunk layer, or all the heads together. network.cuh defines the other terms, and
// kernels/acer.h the three channels and the gradients g and k.
#include "kernels/acer.h"
#include "kernels/cuda/tensor/network.cuh"
#include "kernels/probe.h"

namespace acerlab::kernels {
namespace cuda::tensor {

/// The column fragments per block. Channels vary fastest, so with ACER's three a block has all channels of
/// two fragments, and splits x into its leading and remaining bits (tile.cuh) once for all of them.
inline constexpr int kWide = 2 * kAcerChannels;
/// The batch passes through shared memory in rounds of 16 rows per warp.
inline constexpr int kRoundRows = kWarps * kFragment;

/// Returns whether this kernel computes the first layer's cotangents itself, which saves most of the stores.
ACERLAB_HD inline bool recomputes(const Topology& net, int channels) {
  return is_narrow(net) && channels == kAcerChannels;
}

ACERLAB_HD inline int blocks_across(const Level& level, int channels) {
  return ceil_div(level.fragments() * channels, kWide);
}
/// Returns the number of blocks for a level's gradient. The biases count as the weights of one more input.
ACERLAB_HD inline int blocks_in(const Level& level, int channels) {
  return ceil_div(level[0].in + 1, kTileRows) * blocks_across(level, channels);
}

struct GradientStorage {
  /// Describes one of the block's column fragments.
  struct Column {
    Cotangent dy;
    float* out;  ///< null if this fragment is past the level's last column
    int col, stride;
  };

  Operands<kWide> operands[kWarps];
  /// For `recompute_cotangents`: the second layer's weights for the block's 32 units, one LeftPair per lane.
  uint4 weights[kNarrow][sizeof(LeftPair) / sizeof(uint4)][kWarp];
  Column columns[kWide];
  float2 products[kWarps];
};

/// Computes 128 inputs × kWide column fragments of a level's gradient. All threads must make each call.
class GradientBlock {
 public:
  __device__ GradientBlock(const NetworkBackward& op, GradientStorage& storage)
      : op_(op), storage_(storage), warp_(own_warp()), level_{op.net, 0} {
    const int channels = op.gradient.channels;
    int piece = static_cast<int>(blockIdx.x);
    for (; piece >= blocks_in(level_, channels); ++level_.index) piece -= blocks_in(level_, channels);
    first_input_ = piece / blocks_across(level_, channels) * kTileRows;
    inputs_ =
        (level_.index == 0 ? InputOrder(op.input_index, learner()).in_use : level_[0].in) - first_input_;

    const int live = op.cells.live_rows(learner());
    const int share = round_up(ceil_div(live, op.gradient.rows), kRoundRows);
    first_row_ = slice() * share;
    rows_ = inputs_ < 0 ? 0 : std::min(share, live - first_row_);

    if (threadIdx.x < kWide)
      describe_column(piece % blocks_across(level_, channels) * kWide + static_cast<int>(threadIdx.x));
    __syncthreads();
  }

  __device__ __forceinline__ Tile<kWide> sum() {
    const bool recomputing = level_.index == 0 && recomputes(op_.net, op_.gradient.channels);
    if (recomputing && rows_ > 0) split_weights();
    const int runs = std::min(inputs_ / kWarpRows + 1, int{kWarps});  // warps that own an input or the bias
    Operands<kWide>& own = storage_.operands[warp_];
    Tile<kWide> sums;
#pragma unroll 1
    for (int first = 0; first < rows_; first += kRoundRows) {
      const unsigned present =
          __ballot_sync(kFullWarp, lane() < kWide && first < storage_.columns[lane()].dy.dense.rows);
      if (present == 0) break;
      __syncthreads();
      if (const int row = first + warp_ * kFragment; row < rows_) {
        recomputing ? recompute_cotangents(own, row) : copy_cotangents(own, row, present);
        copy_inputs({own.left(), runs * kDown}, row);
      }
      __syncthreads();
      if (warp_ < runs)
        multiply<kAcross, kAcross>(sums, warp_, storage_.operands,
                                   std::min(fragments_in(rows_ - first), int{kWarps}), present);
    }
    return sums;
  }

  /// Writes the gradient. Inputs that the batch does not use get zeros, as does the padding.
  __device__ __forceinline__ void store(Tile<kWide>& sums) const {
    const int* const inputs = level_.index == 0 ? InputOrder(op_.input_index, learner()).inputs : nullptr;
#pragma unroll
    for (int i = 0; i < 2 * kDown; ++i) {
      const int place = first_input_ + warp_ * kWarpRows + i / 2 * kFragment + Entries::across() + i % 2;
      if (place > level_[0].in) continue;
      const int input = inputs != nullptr ? __ldg(inputs + place) : place;
#pragma unroll
      for (int n = 0; n < kWide; ++n) {
        const GradientStorage::Column& column = storage_.columns[n];
        if (column.out == nullptr || (op_.projected && n % kAcerChannels == kObjective)) continue;
        const auto sum = [&](int col) { return sums.at(i / 2, n, i % 2, col); };
        store_four(column.out + (input * column.stride + Entries::depth()), sum(0), sum(1), sum(2), sum(3));
      }
    }
  }

  /// Writes k·g / |k| and |k| over the block's elements, from which the trust region recovers k·g and k·k.
  __device__ __forceinline__ void project(Tile<kWide>& sums) const {
    float k_dot_g = 0;
    float k_dot_k = 0;
#pragma unroll
    for (int i = 0; i < 2 * kDown * 8; ++i) {
      const auto entry = [&](int channel) {
        return sums.at(i / 8 % kDown, i / 8 / kDown * kAcerChannels + channel, i / 4 % 2, i % 4);
      };
      k_dot_g += entry(kDivergence) * entry(kObjective);
      k_dot_k += entry(kDivergence) * entry(kDivergence);
    }
    const float2 own = make_float2(cuda::sum(k_dot_g), cuda::sum(k_dot_k));
    if (leads()) storage_.products[warp_] = own;
    __syncthreads();
    if (threadIdx.x != 0) return;
    k_dot_g = k_dot_k = 0;
    for (const float2 warp : storage_.products) k_dot_g += warp.x, k_dot_k += warp.y;
    const float length = sqrtf(k_dot_k);
    op_.projected.row(learner(), 0, kObjective)[blockIdx.x] = length == 0 ? 0 : k_dot_g / length;
    op_.projected.row(learner(), 0, kDivergence)[blockIdx.x] = length;
  }

 private:
  __device__ static int learner() { return static_cast<int>(blockIdx.y); }
  __device__ static int slice() { return static_cast<int>(blockIdx.z); }
  /// Returns the rows of this block's slice of the batch, from `row` on.
  __device__ RowTile rows_from(int row, int channel = 0) const {
    return {learner(), channel, first_row_ + row, rows_ - row};
  }

  __device__ void describe_column(int index) const {
    GradientStorage::Column& column = storage_.columns[threadIdx.x];
    column = {};
    const int channel = index % op_.gradient.channels;
    if (index / op_.gradient.channels >= level_.fragments()) return;
    const auto [i, col] = level_.column(index / op_.gradient.channels);
    column = {Cotangent::of(op_, level_, i, rows_from(0, channel)),
              level_[i].weights(op_.gradient.row(learner(), slice(), channel)).at(0, col), col,
              level_[i].stride()};
  }

  __device__ __forceinline__ void copy_cotangents(Operands<kWide>& to, int row, unsigned present) const {
#pragma unroll
    for (int n = 0; n < kWide; ++n) {
      if ((present >> n & 1U) != 0)
        storage_.columns[n].dy.copy_to(Strip<kAcross, 1>{to.right() + n}, row, storage_.columns[n].col);
    }
  }

  /// Fills the warp's strip of x, appends a 1 for the bias after the last input, and waits for the copies.
  __device__ __forceinline__ void copy_inputs(const Strip<kAcross, kTileFragments>& strip, int row) const {
    const RowTile rows = rows_from(row);
    if (level_.index == 0) {
      SparseWindow{{rows.of(op_.cells), rows.of(op_.counts)},
                   op_.input_index.row(learner(), 1),
                   rows.rows,
                   first_input_}
          .copy_to(strip);
    } else {
      window(op_.net.output(rows.of(op_.hidden), level_.index - 1).from(0, first_input_), rows.rows, inputs_)
          .copy_to(strip);
    }
    await_copies();
    __syncwarp();
    if (inputs_ < kTileRows && lane() < kFragment) *strip.at(lane(), inputs_) = 1;
  }

  /// Converts the second layer's weights to mma operands in `storage_.weights`, one 16-deep step per warp.
  __device__ __forceinline__ void split_weights() const {
    SharedFragment* const two = storage_.operands[warp_].fragments;
    const Window weights = weights_of(op_.net.trunk[1], op_.weights.row(learner(), 0))
                               .from(storage_.columns[0].col, warp_ * kFragment);
#pragma unroll 1
    for (int m = 0; m < kDown; ++m) weights.from(m * kFragment, 0).copy_to(Strip<kDepth, 1>{two + m});
    await_copies();
    __syncwarp();
    const LeftPair split = LeftPair::read(Reader<kDepth>(), two);
#pragma unroll
    for (int i = 0; i < kPieces; ++i)
      storage_.weights[warp_][i][lane()] = reinterpret_cast<const uint4*>(&split)[i];
  }

  /// Computes the first layer's cotangents for 16 rows: the second layer's times its weights, masked by the
  /// ReLU. The warp's 14 fragments first hold hidden values (2) and each channel's cotangents (4 each). Each
  /// channel's result then overwrites fragments that have already been consumed.
  __device__ __forceinline__ void recompute_cotangents(Operands<kWide>& own, int row) const {
    const RowTile rows = rows_from(row);
    const Layer& second = op_.net.trunk[1];
    const auto above = [&](int channel) { return own.fragments + kDown + channel * kNarrow; };
    window(rows.of(op_.hidden), rows.rows, second.in)
        .from(0, storage_.columns[0].col)
        .copy_to(Strip<kAcross, kDown>{own.fragments});
#pragma unroll 1
    for (int channel = 0; channel < kAcerChannels; ++channel)
      window(op_.net.top(rows_from(row, channel).of(op_.inner)), rows.rows, second.out)
          .copy_to(Strip<kDepth, kNarrow>{above(channel)});
    await_copies();
    __syncwarp();

    const Reader<kAcross> across;
    const Reader<kDepth> along_depth;
    Entries slopes[kDown] = {across(own.fragments[0]), across(own.fragments[1])};
#pragma unroll
    for (int i = 0; i < 8 * kDown; ++i) {
      float& slope = slopes[i / 8].at[i / 4 % 2][i % 4];
      slope = slope > 0 ? opaque_one : 0;
    }
#pragma unroll 1
    for (int channel = 0; channel < kAcerChannels; ++channel) {
      Tile<1> units;  // transposed: the batch's rows are its columns
#pragma unroll
      for (int step = 0; step < kNarrow; ++step) {
        LeftPair weights;
#pragma unroll
        for (int i = 0; i < kPieces; ++i)
          reinterpret_cast<uint4*>(&weights)[i] = storage_.weights[step][i][lane()];
        units.add(weights, along_depth, above(channel) + step, 1);
      }
      __syncwarp();
#pragma unroll
      for (int m = 0; m < kDown; ++m) {
        Entries entries;
#pragma unroll
        for (int i = 0; i < 8; ++i)
          entries.at[i / 4][i % 4] = slopes[m].at[i / 4][i % 4] * units.at(m, 0, i / 4, i % 4);
        across.write(own.right()[m * kAcerChannels + channel], entries);
      }
    }
  }

  static constexpr int kPieces = sizeof(LeftPair) / sizeof(uint4);

  const NetworkBackward& op_;
  GradientStorage& storage_;
  int warp_;
  Level level_;
  int first_input_, inputs_;  // `inputs_` counts those in use from `first_input_`; it may be negative
  int first_row_, rows_;
};

// A block sums its tile over a slice of the batch in a fixed order, so no atomics are needed. It alternates
// between filling shared memory and multiplying, and the multiprocessor's two other blocks hide its waits.
__global__ void __launch_bounds__(kThreads, 3) gradient_kernel(const __grid_constant__ NetworkBackward op) {
  ACERLAB_DYNAMIC_SHARED(GradientStorage, storage);
  GradientBlock block(op, *storage);
  Tile<kWide> sums = block.sum();
  block.store(sums);
  if (op.projected) block.project(sums);
}

int gradient_blocks(const Topology& net, int channels) {
  int blocks = 0;
  for (int index = 0; index <= net.depth; ++index) blocks += blocks_in({net, index}, channels);
  return blocks;
}

void backward(Stream stream, const NetworkBackward& op) {
  const int channels = op.gradient.channels;
  probed("input cotangents", [&] { pull_back(stream, op, recomputes(op.net, channels) ? 1 : 0); });
  const Probe probe("all gradients");
  const dim3 blocks(gradient_blocks(op.net, channels), op.gradient.learners, op.gradient.rows);
  launch(stream, {blocks, dim3(kThreads), sizeof(GradientStorage)}, gradient_kernel, op);
}

// A few learners with a large batch give too few tiles to fill the GPU, so the batch is split into more
// slices. Slices also bound the rounding error, which grows with a sum's length since tensor cores truncate.
NetworkBackward::Plan plan_backward(Stream stream, const NetworkBatch& batch, int channels) {
  constexpr int kShortest = 256, kLongest = 8192;  // row capacity per slice; about a third is in use
  const int blocks = gradient_blocks(batch.net, channels);
  const int to_fill = ceil_div(ceil_div(3 * limits(stream).multiprocessors, blocks), batch.learners);
  const int slices = std::clamp(to_fill, ceil_div(batch.rows, kLongest), ceil_div(batch.rows, kShortest));
  return {.needs_aligned_cotangents = true,
          .slices = slices,
          .projected = {channels, batch.learners, 1, channels == kAcerChannels && slices == 1 ? blocks : 0}};
}

}  // namespace cuda::tensor

}  // namespace acerlab::kernels
