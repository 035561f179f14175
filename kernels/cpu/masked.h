// Products that skip the zeros of one factor, which a bit mask names: ReLUs that are off, masked actions, and
// inputs that a row lacks.
#pragma once

#include <cstdint>

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// The rows for which one word has a bit each.
inline constexpr int kMaskRows = 64;

/// Up to kMaskedChannels matrices of one layout.
struct Channels {
  Matrix<const float> first;
  int count = 1;
  std::int64_t stride = 0;
};

/// The same product for each channel of `a` and `out`, where much of `a` is zero, in the same places in each.
/// The columns must fill whole vectors.
struct MaskedProduct {
  int rows, cols;
  Matrix<const std::uint64_t> masks;  ///< [rows, words]: a bit for each column of `a` that is not zero
  int words;
  Channels a;
  Matrix<const float> b;
  Matrix<float> out;
  std::int64_t out_channel_stride = 0;
  bool adds = false;            ///< to what `out` holds
  Matrix<const float> gate;     ///< as in Product
  const int* picked = nullptr;  ///< optional: which rows to take
  Matrix<const float> start;    ///< as in Product
  bool relu = false;
};
inline constexpr int kMaskedChannels = 3;
void multiply(const MaskedProduct& product);

/// The same with `b` transposed, for the entries of `out` that the masks name: out += a·bᵀ. It suits a long
/// `depth`, which must fill whole vectors.
void multiply_masked_out(const MaskedProduct& product, int depth);

/// Sets a bit for each entry that is not zero in some channel: in `by_row`, and if `by_col` is given, as bit
/// r of `by_col[c]`. That takes at most 64 rows, and has room for whole words of columns.
void mask_nonzero(int rows, int cols, const Channels& x, Matrix<std::uint64_t> by_row,
                  std::uint64_t* by_col = nullptr);

}  // namespace acerlab::kernels::cpu
