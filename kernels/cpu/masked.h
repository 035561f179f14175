// Matrix products that use a bit mask to skip the zeros of one operand: inactive ReLUs, masked actions and
// absent sparse inputs.
#pragma once

#include <cstdint>

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// The number of rows that one mask word covers.
inline constexpr int kMaskRows = 64;

/// Up to kMaskedChannels matrices of the same layout, `stride` floats apart.
struct Channels {
  Matrix<const float> first;
  int count = 1;
  std::int64_t stride = 0;
};

/// Describes out = a·b for each channel of `a` and `out`, where all channels of `a` share one sparsity
/// pattern. `cols` must be a multiple of the SIMD width.
struct MaskedProduct {
  int rows, cols;
  Matrix<const std::uint64_t> masks;  ///< [rows, words]: a bit for each column of `a` that is not zero
  int words;
  Channels a;
  Matrix<const float> b;
  Matrix<float> out;
  std::int64_t out_channel_stride = 0;
  bool adds = false;            ///< whether to accumulate into `out`
  Matrix<const float> gate;     ///< as in Product
  const int* picked = nullptr;  ///< optional: the indices of the rows to compute
  Matrix<const float> start;    ///< as in Product
  bool relu = false;
};
inline constexpr int kMaskedChannels = 3;
void multiply(const MaskedProduct& product);

/// Computes out += a·bᵀ only for the elements of `out` that the masks select. It is efficient for a long
/// `depth`, which must be a multiple of the SIMD width.
void multiply_masked_out(const MaskedProduct& product, int depth);

/// For each element (r, c) that is non-zero in any channel, sets bit c in row r of `by_row` and, if `by_col`
/// is given, bit r of `by_col[c]`. `by_col` requires rows ≤ 64, and capacity for `cols` rounded up to 64.
void mask_nonzero(int rows, int cols, const Channels& x, Matrix<std::uint64_t> by_row,
                  std::uint64_t* by_col = nullptr);

}  // namespace acerlab::kernels::cpu
