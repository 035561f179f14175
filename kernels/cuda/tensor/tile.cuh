// Matrix products on tensor cores, with nearly float32 accuracy. fragment.cuh defines fragments and depth.
//
// Each float is split into its leading 11 bits, which TF32 holds, and the rest. One TF32 mma multiplies the
// leading parts. One bfloat16 mma gives both cross terms, as the dot product (a, rest of a)·(rest of b, b).
#pragma once

#include "kernels/cuda/tensor/fragment.cuh"

namespace acerlab::kernels::cuda::tensor {

/// A block has four warps, and each warp owns kDown fragments (32 rows) of the result.
inline constexpr int kWarps = 4, kThreads = kWarps * kWarp;
inline constexpr int kDown = 2, kWarpRows = kDown * kFragment;
inline constexpr int kTileFragments = kWarps * kDown, kTileRows = kTileFragments * kFragment;

/// Returns this warp's index, which decides the rows that it owns. It is rotated per block, so that short
/// tiles load a multiprocessor's four schedulers evenly. The shuffle proves to ptxas that the value is
/// warp-uniform, which removes a divergence check from every mma that depends on it.
__device__ __forceinline__ int own_warp() {
  return static_cast<int>(
      __shfl_sync(kFullWarp, (threadIdx.x / kWarp + blockIdx.x + blockIdx.y) % kWarps, 0));
}

// These constants are hidden from ptxas. If it can see them, it folds the arithmetic away and then has to
// insert register moves before every mma.
static __constant__ unsigned leading_bits = 0xffffe000U;
static __constant__ float opaque_one = 1;

/// Stores four sums. Multiplying by `opaque_one` spares them from having to be in consecutive registers.
__device__ __forceinline__ void store_four(float* to, float a, float b, float c, float d) {
  store_global(to, make_float4(a * opaque_one, b * opaque_one, c * opaque_one, d * opaque_one));
}

enum Side { kLeft, kRight };

/// One lane's part of an operand fragment, split into the registers of the TF32 and the bfloat16 mma.
template <Side kSide>
struct Fragment {
  Fragment() = default;
  __device__ __forceinline__ explicit Fragment(const Entries& entries) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const float whole = entries.at[i][j];
        const unsigned lead = __float_as_uint(whole) & leading_bits;
        const float rest = whole - __uint_as_float(lead);
        const int place = kSide == kLeft ? j % 2 * 2 + i : i * 2 + j % 2;
        leading[j / 2][place] = lead;
        crossed[j / 2][place] = kSide == kLeft ? pack_bf16(whole, rest) : pack_bf16(rest, whole);
      }
    }
  }

  /// Indexed by half of the depth: four registers for one mma on the left, or two each for two on the right.
  alignas(16) unsigned leading[2][4], crossed[2][4];
};

/// A warp's left operand for one step: its two fragments of rows, 16 deep.
struct LeftPair {
  template <Along kAlong>
  __device__ __forceinline__ static LeftPair read(Reader<kAlong> read, SharedFragment* two) {
    return {{Fragment<kLeft>(read(two[0])), Fragment<kLeft>(read(two[1]))}};
  }

  Fragment<kLeft> of[kDown];
};

/// Returns a bit mask that selects the first `count` fragments of a tile.
__device__ inline unsigned leading_fragments(int count) { return (1U << count) - 1; }

/// A warp's accumulators: 32 rows by kWide fragments, in registers, initially zero. Each lane's elements are
/// laid out as in Entries, with rows across, so that one product's result can be the next one's left operand.
template <int kWide>
class Tile {
 public:
  /// Adds a·b to fragment column `n`. An accumulator is used only by every fourth mma, which hides latency.
  __device__ __forceinline__ void add(int n, const LeftPair& a, const Fragment<kRight>& b) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const unsigned* right = b.crossed[half];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        mma_bf16(sums_[n][i / 2][i % 2], a.of[i / 2].crossed[half], {right[i % 2 * 2], right[i % 2 * 2 + 1]});
      right = b.leading[half];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        mma_tf32(sums_[n][i / 2][i % 2], a.of[i / 2].leading[half], {right[i % 2 * 2], right[i % 2 * 2 + 1]});
    }
  }

  /// Adds one 16-deep step to the fragment columns in the bit mask `present`. `b` has a fragment for each.
  template <Along kB>
  __device__ __forceinline__ void add(const LeftPair& a, Reader<kB> read, SharedFragment* b,
                                      unsigned present) {
#pragma unroll
    for (int n = 0; n < kWide; ++n) {
      if ((present >> n & 1U) != 0) add(n, a, Fragment<kRight>(read(b[n])));
    }
  }

  /// Returns row `r`, column `c` of this lane's part of the fragment in row `m`, column `n` of the tile.
  __device__ __forceinline__ float& at(int m, int n, int r, int c) {
    return sums_[n][m][c % 2][2 * r + c / 2];
  }

  /// Returns fragment column `n` as the left operand of another product.
  __device__ __forceinline__ LeftPair as_left(int n) {
    Entries entries[kDown];
#pragma unroll
    for (int i = 0; i < 8 * kDown; ++i) entries[i / 8].at[i / 4 % 2][i % 4] = at(i / 8, n, i / 4 % 2, i % 4);
    return {{Fragment<kLeft>(entries[0]), Fragment<kLeft>(entries[1])}};
  }

  /// Calls `visit(row, col, a, b, c, d)` with references to each run of four adjacent sums in this lane.
  template <class Visit>
  __device__ __forceinline__ void for_each_four(Visit visit) {
#pragma unroll
    for (int i = 0; i < 2 * kDown; ++i) {
#pragma unroll
      for (int n = 0; n < kWide; ++n) {
        const int m = i / 2, r = i % 2;
        visit(m * kFragment + Entries::across() + r, n * kFragment + Entries::depth(), at(m, n, r, 0),
              at(m, n, r, 1), at(m, n, r, 2), at(m, n, r, 3));
      }
    }
  }

  /// Sets every row to `bias`, which is padded to whole fragments.
  __device__ __forceinline__ void start_from(const float* bias, int cols) {
    for_each_four([&](int /*row*/, int col, float& a, float& b, float& c, float& d) {
      const float4 four =
          col < cols ? __ldg(reinterpret_cast<const float4*>(bias + col)) : make_float4(0, 0, 0, 0);
      a = four.x * opaque_one, b = four.y * opaque_one, c = four.z * opaque_one, d = four.w * opaque_one;
    });
  }

  __device__ __forceinline__ void rectify() {
    for_each_four([](int /*row*/, int /*col*/, auto&... sums) { ((sums = relu(sums)), ...); });
  }

  /// Zeroes the sums where `gate` is not positive, as ReLU's derivative does.
  __device__ __forceinline__ void pass_where_positive(const Window& gate) {
    for_each_four([&](int row, int col, float& a, float& b, float& c, float& d) {
      float4 open = make_float4(0, 0, 0, 0);
      if (row < gate.rows && col < gate.cols)
        open = __ldg(reinterpret_cast<const float4*>(gate.at(row, col)));
      a = open.x > 0 ? a : 0, b = open.y > 0 ? b : 0, c = open.z > 0 ? c : 0, d = open.w > 0 ? d : 0;
    });
  }

  /// Writes `rows` rows and `cols` columns, with `cols` rounded up to a multiple of four.
  __device__ __forceinline__ void store(Matrix<float> to, int rows, int cols) {
    const auto stride = static_cast<unsigned>(to.row_stride);
    for_each_four([&](int row, int col, auto... sums) {
      if (row < rows && col < cols) store_four(to.data + row * stride + col, sums...);
    });
  }

 private:
  float sums_[kWide][kDown][2][4] = {};  // last two axes: even or odd columns, and mma register
};

/// A block's operands for one 16-deep step: a fragment per 16 columns, and a fragment per 16 rows.
template <int kWide>
struct Operands {
  /// The distance, in fragments, between consecutive steps.
  static constexpr int kPitch = kWide + kTileFragments;

  __device__ SharedFragment* right() { return fragments; }
  __device__ SharedFragment* left() { return fragments + kWide; }

  SharedFragment fragments[kPitch];
};

/// The hot loop: accumulates this warp's products for `count` steps that are already in shared memory.
template <Along kA, Along kB, int kWide>
__device__ __forceinline__ void multiply(Tile<kWide>& tile, int warp, Operands<kWide>* operands, int count,
                                         unsigned present) {
  const Reader<kA> read_a;
  const Reader<kB> read_b;
#pragma unroll 1
  for (int i = 0; i < count; ++i)
    tile.add(LeftPair::read(read_a, operands[i].left() + warp * kDown), read_b, operands[i].right(), present);
}

/// Waits until all the block's writes and queued copies to shared memory are visible to all its threads.
__device__ __forceinline__ void await_operands() {
  await_copies();
  __syncthreads();
}

}  // namespace acerlab::kernels::cuda::tensor
