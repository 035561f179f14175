// Register-tiled products. Every matrix but a dense product's `a` and `b` has contiguous columns. None needs
// padding, but columns that fill whole vectors are faster: AMD's masked stores are slow.
#pragma once

#include <cstdint>

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// The floats in a vector.
int lanes();

/// A large one is packed into blocks that fit the caches, and shared among `own_threads()`. Neither changes
/// its bits.
void multiply(const Product& product);
/// Row i takes the cells of row `picked[i]`, if that is given.
void multiply(const SparseProduct& product, const int* picked = nullptr);

/// The same product for up to three channels of `a` and `out`, where most of `a` is zero, in the same places
/// in each. The columns must fill whole vectors.
struct MaskedProduct {
  int channels, rows, cols;
  Matrix<const std::uint64_t> masks;  ///< [rows, words]: a bit for each column of `a` that is not zero
  int words;
  Matrix<const float> a, b;
  Matrix<float> out;
  std::int64_t a_channel_stride = 0, out_channel_stride = 0;
  bool adds = false;             ///< to what `out` holds
  Matrix<const float> gate;      ///< as in Product
  const int* targets = nullptr;  ///< optional: the row of `out` for each row
};
inline constexpr int kMaskedChannels = 3;
void multiply(const MaskedProduct& product);

/// Sets a bit for each entry of `x` that is positive: in `by_row`, and as bit r of `by_col[c]`. At most 64
/// rows.
void mask_positive(int rows, int cols, Matrix<const float> x, Matrix<std::uint64_t> by_row,
                   std::uint64_t* by_col);

/// out += aᵀ·b, where a and b have `rows`. Each row of `out` takes its terms in the order of those rows.
void add_transposed(int rows, int cols, SparseMatrix a, Matrix<const float> b, Matrix<float> out);

/// Adds the rows of a matrix to `out`, in order.
void add_rows(int rows, int cols, Matrix<const float> from, float* out);

/// Row i of `out` becomes the sum of the rows `firsts[i]`, `nexts` of that and so on, that lie before `end`.
/// The first must. It fills the last vector with zeros.
void sum_lists(int rows, int cols, const int* firsts, const int* nexts, int end, Matrix<const float> from,
               Matrix<float> out);

/// Copies a matrix of any strides into one whose columns are contiguous.
void pack(int rows, int cols, Matrix<const float> from, Matrix<float> to);

}  // namespace acerlab::kernels::cpu
