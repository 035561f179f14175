// Fragments of 16 × 16 floats in shared memory, which stage the operands of a tensor-core product.
//
// Each operand of a·b has a *depth* axis, along which the product sums, and an axis *across* it. Lane 4g + t
// of a warp takes elements 2g and 2g + 1 across, and 4t to 4t + 3 in depth. The mma instruction accepts any
// consistent permutation, and this one makes every load and store a vector access.
#pragma once

#include <algorithm>

#include "kernels/cuda/lanes.cuh"
#include "kernels/cuda/tensor/instructions.cuh"
#include "kernels/product.h"

namespace acerlab::kernels::cuda::tensor {

inline constexpr int kFragment = 16;
ACERLAB_HD inline int fragments_in(int size) { return ceil_div(size, kFragment); }

/// These two functions split the lane index into 4g + t.
__device__ inline int lane_g() { return static_cast<int>(threadIdx.x % kWarp / 4); }
__device__ inline int lane_t() { return static_cast<int>(threadIdx.x % 4); }

/// The axis along which an operand is contiguous in memory.
enum Along { kDepth, kAcross };

/// The eight elements of a fragment that one lane holds.
struct Entries {
  /// These two functions return the lane's first index on each axis.
  __device__ static int across() { return lane_g() * 2; }
  __device__ static int depth() { return lane_t() * 4; }

  float at[2][4];  ///< [across][depth]
};

struct SharedFragment {
  /// Returns an element's offset. The swizzle avoids bank conflicts in copies and reads, with no padding.
  template <Along kAlong>
  __device__ static unsigned offset(unsigned row, unsigned col) {
    return kAlong == kDepth ? row % 2 * 128 + row / 2 * kFragment + col
                            : row % 4 * 64 + row / 4 * kFragment + (col ^ (row & 8));
  }

  alignas(16) float floats[kFragment * kFragment];
};

/// Reads or writes this lane's Entries in any SharedFragment.
template <Along kAlong>
class Reader {
 public:
  __device__ Reader()
      : first_(in_register(kAlong == kDepth
                               ? SharedFragment::offset<kDepth>(Entries::across(), Entries::depth())
                               : SharedFragment::offset<kAcross>(Entries::depth(), Entries::across()))) {}

  __device__ __forceinline__ Entries operator()(SharedFragment& fragment) const {
    if constexpr (kAlong == kDepth) {
      const float4 even = vector<float4>(fragment, 0), odd = vector<float4>(fragment, 128);
      return {{{even.x, even.y, even.z, even.w}, {odd.x, odd.y, odd.z, odd.w}}};
    } else {
      const float2 a = vector<float2>(fragment, 0), b = vector<float2>(fragment, 64),
                   c = vector<float2>(fragment, 128), d = vector<float2>(fragment, 192);
      return {{{a.x, b.x, c.x, d.x}, {a.y, b.y, c.y, d.y}}};
    }
  }
  __device__ __forceinline__ void write(SharedFragment& fragment, const Entries& entries) const {
    static_assert(kAlong == kAcross);
#pragma unroll
    for (int j = 0; j < 4; ++j)
      vector<float2>(fragment, 64 * j) = make_float2(entries.at[0][j], entries.at[1][j]);
  }

 private:
  template <class Vector>
  __device__ Vector& vector(SharedFragment& fragment, int offset) const {
    return *reinterpret_cast<Vector*>(fragment.floats + first_ + offset);
  }

  unsigned first_;
};

/// The distance in floats between the two rows that a lane fills in a fragment.
inline constexpr int kLowerRow = kFragment * kFragment / 2;

/// Up to kMost fragments in shared memory, kPitch apart, which one warp fills from 16 rows in global memory.
template <Along kAlong, int kMost, int kPitch = 1>
struct Strip {
  /// Each lane fills four adjacent elements in two rows of every fragment. Eight lanes cover every bank once.
  __device__ static int own_row(int i) {
    const unsigned g = lane_g();
    return static_cast<int>(kAlong == kDepth ? 2 * g + i : g % 4 * 4 + g / 4 + 2 * i);
  }
  __device__ static int own_col() { return lane_t() * 4; }
  __device__ float* own_place(unsigned fragment, int i) const {
    return first[fragment * kPitch].floats + SharedFragment::offset<kAlong>(own_row(0), own_col()) +
           i * kLowerRow;
  }
  __device__ float* at(unsigned row, unsigned col) const {
    return first[col / kFragment * kPitch].floats + SharedFragment::offset<kAlong>(row, col % kFragment);
  }

  SharedFragment* first;
  int count = kMost;
};

/// A matrix in global memory with 16-byte-aligned rows. Elements outside it read as zeros. Offsets are
/// 32-bit, so that computing an address takes one instruction.
struct Window {
  __device__ Window from(int row, int col) const {
    if (row_numbers != nullptr) return {data, stride, rows - row, cols - col, start + col, row_numbers + row};
    return {data, stride, rows - row, cols - col, start + row * stride + col};
  }
  __device__ const float* at(unsigned row, unsigned col) const { return data + (start + row * stride + col); }

  /// Queues asynchronous copies of the first 16 rows. The whole warp must call it.
  template <Along kAlong, int kMost, int kPitch>
  __device__ __forceinline__ void copy_to(const Strip<kAlong, kMost, kPitch>& strip) const {
    constexpr int kNext = kPitch * kFragment * kFragment;
    const auto copy_of = [&](int i) {
      const int row = strip.own_row(i);
      return AsyncCopy{
          strip.own_place(0, i),
          at(row_numbers != nullptr && row < rows ? __ldg(row_numbers + row) : row, strip.own_col())};
    };
    const AsyncCopy copies[2] = {copy_of(0), copy_of(1)};
    const int whole = std::min(static_cast<int>(std::max(cols, 0) / unsigned{kFragment}), strip.count);
#pragma unroll
    for (int fragment = 0; fragment < kMost; ++fragment) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        if (fragment < whole)
          copies[i].whole(fragment * kNext, fragment * kFragment, strip.own_row(i) < rows);
      }
    }
#pragma unroll 1
    for (int fragment = whole; fragment < strip.count; ++fragment) {  // a partial fragment, then zeros
      const int bytes = 4 * std::clamp(cols - fragment * kFragment - strip.own_col(), 0, 4);
#pragma unroll
      for (int i = 0; i < 2; ++i)
        copies[i].part(fragment * kNext, whole * kFragment, strip.own_row(i) < rows ? bytes : 0);
    }
  }

  const float* data;
  unsigned stride;
  int rows, cols;
  unsigned start = 0;
  const int* row_numbers = nullptr;  ///< optional: row i is read from row `row_numbers[i]` of the data
};

template <class T>
__device__ Window window(Matrix<T> matrix, int rows, int cols) {
  return {matrix.data, static_cast<unsigned>(matrix.row_stride), rows, cols};
}

__device__ __forceinline__ Cell load(const Cell* cell) {
  const int2 bits = __ldg(reinterpret_cast<const int2*>(cell));
  return {bits.x, __int_as_float(bits.y)};
}

/// A view, from column `first` on, of a sparse matrix that has one non-zero entry per row.
struct OneCellRows {
  /// Writes the first 16 rows to the strip. The whole warp must call it.
  template <Along kAlong, int kMost, int kPitch>
  __device__ __forceinline__ void copy_to(const Strip<kAlong, kMost, kPitch>& strip) const {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const Cell cell = strip.own_row(i) < rows ? load(cells + strip.own_row(i) * stride) : Cell{0, 0};
#pragma unroll 1
      for (int fragment = 0; fragment < strip.count; ++fragment) {
        const int at = cell.index - (first + fragment * kFragment + strip.own_col());
        const auto value = [&](int col) { return at == col ? cell.value : 0; };
        *reinterpret_cast<float4*>(strip.own_place(fragment, i)) =
            make_float4(value(0), value(1), value(2), value(3));
      }
    }
  }

  const Cell* cells;
  unsigned stride;
  int rows, first;
};

/// A view of a sparse matrix whose column c is renumbered `places[c]`, from the new column `first` on.
struct SparseWindow {
  __device__ SparseWindow from(int row, int col) const {
    return {{matrix.cells.from(row), matrix.counts.from(row)}, places, rows - row, first + col};
  }

  /// Writes the first 16 rows to the strip, including zeros. The whole warp must call it. Four lanes share a
  /// row, and each keeps enough loads in flight that a typical observation takes one iteration.
  template <Along kAlong, int kMost, int kPitch>
  __device__ __forceinline__ void copy_to(const Strip<kAlong, kMost, kPitch>& strip) const {
    constexpr int kInFlight = 6;
    const Cell* cells[2];
    int left[2];  // the row's remaining entries, counted from this lane's next one
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      cells[i] = matrix.cells.at(strip.own_row(i)) + lane_t();
      left[i] = strip.own_row(i) < rows ? __ldg(matrix.counts.at(strip.own_row(i))) - lane_t() : 0;
    }
#pragma unroll
    for (int i = 0; i < 2 * kMost; ++i) {
      if (i / 2 < strip.count)
        *reinterpret_cast<float4*>(strip.own_place(i / 2, i % 2)) = make_float4(0, 0, 0, 0);
    }
    __syncwarp();
    while (std::max(left[0], left[1]) > 0) {
      Cell own[2 * kInFlight];
#pragma unroll
      for (int n = 0; n < 2 * kInFlight; ++n)
        own[n] = n / 2 * 4 < left[n % 2] ? load(cells[n % 2] + n / 2 * 4) : Cell{0, 0};
#pragma unroll
      for (int i = 0; i < 2; ++i) cells[i] += 4 * kInFlight, left[i] -= 4 * kInFlight;
#pragma unroll
      for (Cell& cell : own) cell.index = __ldg(places + static_cast<unsigned>(cell.index)) - first;
#pragma unroll
      for (int n = 0; n < 2 * kInFlight; ++n) {
        const auto col = static_cast<unsigned>(own[n].index);
        float* const place = strip.at(strip.own_row(0), col) + n % 2 * kLowerRow;
        if (own[n].value != 0 && col < static_cast<unsigned>(strip.count * kFragment)) *place = own[n].value;
      }
    }
  }

  SparseMatrix matrix;
  const int* places;
  int rows, first = 0;
};

}  // namespace acerlab::kernels::cuda::tensor
