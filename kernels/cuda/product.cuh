// Matrix products that one block of 256 threads computes together. All its threads must make each call.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/cuda/lanes.cuh"
#include "kernels/product.h"

namespace acerlab::kernels::cuda {

inline constexpr int kSide = 16;  ///< the threads form a kSide × kSide square
inline constexpr int kBlockThreads = kSide * kSide;
inline constexpr int kBlockWarps = kBlockThreads / kWarp;
inline constexpr int kStepDepth = 32;
inline constexpr int kWideTile = 64;

/// Shared memory for a kStepDepth-deep slab of each operand, depth outermost, padded against bank conflicts.
struct Staging {
  static constexpr int kPadding = 4;
  using Buffer = std::array<float, kStepDepth*(kWideTile + kPadding)>;
  alignas(16) Buffer a, b;
};

/// Holds one thread's part of a [kStepDepth, kWidth] operand tile on its way from global to shared memory.
template <int kWidth>
class Fetch {
 public:
  static constexpr int kRun = kWidth / kSide;  ///< elements per thread, read as one vector
  struct alignas(kRun * sizeof(float)) Run {
    std::array<float, kRun> values;
  };

  /// Elements outside the matrix load as 0, except in column `ones`, where they load as 1.
  __device__ void load(Matrix<const float> from, int depth, int width, int ones = -1) {
    along_width_ = from.col_stride == 1;
    const float* element = from.at(place(0).step, place(0).col);
    const std::int64_t apart = along_width_ ? kBlockThreads / kWidth * from.row_stride : 8 * from.col_stride;
#pragma unroll
    for (int i = 0; i < kCount; ++i, element += apart) {
      const auto [step, col] = place(i);
      values_[i] = step >= depth ? 0 : col < width ? *element : col == ones ? 1 : 0;
    }
  }

  /// With `interleave`, a Run holds every 16th column, so that adjacent threads own adjacent results.
  __device__ void store(Staging::Buffer& to, bool interleave) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const auto [step, col] = place(i);
      to[step * kStride + (interleave ? col % kSide * kRun + col / kSide : col)] = values_[i];
    }
  }

  __device__ static Run run(const Staging::Buffer& from, int step, int thread) {
    return *reinterpret_cast<const Run*>(&from[step * kStride + thread * kRun]);
  }

 private:
  static constexpr int kCount = kStepDepth * kWidth / kBlockThreads;
  static constexpr int kStride = kWidth + Staging::kPadding;
  struct Place {
    int step, col;
  };

  /// Adjacent threads follow the contiguous axis. Along the depth they go in groups of 8, one 32-byte sector.
  /// A thread's elements are evenly spaced, so it needs only one address.
  __device__ Place place(int i) const {
    const auto thread = static_cast<int>(threadIdx.x);
    if (along_width_) return {thread / kWidth + i * (kBlockThreads / kWidth), thread % kWidth};
    return {thread % 8 + thread / 32 % 4 * 8, thread / 8 % 4 + thread / 128 * 4 + i * 8};
  }

  std::array<float, kCount> values_{};
  bool along_width_ = false;
};

/// Calls `emit(row, col, sum)` for every element of the tile of a·b at (row, col), with a sum of 0 outside
/// the product. With `ones`, `a` has an extra row of ones. Each thread keeps its sums in registers, and
/// prefetches the next step while the block multiplies the current one from shared memory.
template <int kRows, int kCols, class Emit>
__device__ void multiply_tile(const Product& product, int row, int col, bool ones, Staging& staging,
                              Emit emit) {
  using A = Fetch<kRows>;
  using B = Fetch<kCols>;
  const int down = static_cast<int>(threadIdx.x) / kSide;
  const int across = static_cast<int>(threadIdx.x) % kSide;
  A a;
  B b;
  const auto fetch = [&](int first) {
    const int depth = product.depth - first;
    a.load(product.a.from(row, first).transposed(), depth, product.rows - row,
           ones ? product.rows - row : -1);
    b.load(product.b.from(first, col), depth, product.cols - col);
  };

  std::array<std::array<float, B::kRun>, A::kRun> sums{};
  if (product.depth > 0) fetch(0);
  for (int first = 0; first < product.depth; first += kStepDepth) {
    __syncthreads();
    a.store(staging.a, false);
    b.store(staging.b, true);
    __syncthreads();
    if (first + kStepDepth < product.depth) fetch(first + kStepDepth);
    const int steps = std::min(product.depth - first, int{kStepDepth});
#pragma unroll 8
    for (int step = 0; step < steps; ++step) {
      const auto left = A::run(staging.a, step, down).values;
      const auto right = B::run(staging.b, step, across).values;
#pragma unroll
      for (int i = 0; i < A::kRun; ++i) {
#pragma unroll
        for (int j = 0; j < B::kRun; ++j) sums[i][j] += left[i] * right[j];
      }
    }
  }
#pragma unroll
  for (int i = 0; i < A::kRun; ++i) {
#pragma unroll
    for (int j = 0; j < B::kRun; ++j) emit(row + down * A::kRun + i, col + across + j * kSide, sums[i][j]);
  }
}

template <class AnyProduct>
__device__ void finish(const AnyProduct& product, int row, int col, float sum) {
  if (row >= product.rows || col >= product.cols) return;
  if (product.start) sum += product.start.at(row)[col];
  if (product.relu) sum = relu(sum);
  if (product.gate && !(product.gate.at(row)[col] > 0)) sum = 0;
  product.out.at(row)[col] = sum;
}

/// Computes a product of at most kRows rows. A thread writes the same elements in any product of the same
/// width, so such products can accumulate into one result with no barrier between them.
template <int kRows>
__device__ void multiply(const Product& product, Staging& staging) {
  if (product.rows == 0) return;
  const auto emit = [&](int row, int col, float sum) { finish(product, row, col, sum); };
  int col = 0;
  for (; product.cols - col > kSide; col += kWideTile)
    multiply_tile<kRows, kWideTile>(product, 0, col, false, staging, emit);
  if (col < product.cols) multiply_tile<kRows, kSide>(product, 0, col, false, staging, emit);
}

/// A warp's sums over kCols columns. Each lane has several sums, to keep several loads in flight.
struct WarpSpan {
  static constexpr int kPerLane = 5;
  static constexpr int kCols = kPerLane * kWarp;

  /// Adds factor·row to the sums. `row` has `cols` valid elements.
  __device__ void add(float factor, const float* row, int cols) {
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      if (col(i) < cols) sums[i] += factor * row[col(i)];
    }
  }
  __device__ static int col(int i) { return i * kWarp + lane(); }

  std::array<float, kPerLane> sums{};
};

/// One warp per row. Each non-zero entry selects a row of b, which the lanes read together.
__device__ inline void multiply(const SparseProduct& product) {
  for (int row = warp_in_block(); row < product.rows; row += kBlockWarps) {
    const Cell* cells = product.a.cells.at(row);
    const int count = *product.a.counts.at(row);
    for (int col = 0; col < product.cols; col += WarpSpan::kCols) {
      WarpSpan span;
#pragma unroll 4
      for (int i = 0; i < count; ++i) {
        const Cell cell = cells[i];
        span.add(cell.value, product.b.at(cell.index) + col, product.cols - col);
      }
#pragma unroll
      for (int i = 0; i < WarpSpan::kPerLane; ++i) finish(product, row, col + WarpSpan::col(i), span.sums[i]);
    }
  }
}

}  // namespace acerlab::kernels::cuda
