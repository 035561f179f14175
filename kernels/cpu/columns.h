// The sparse first layer's weight gradient on the CPU. It visits only the inputs in use, once each.
#pragma once

#include <span>

#include "kernels/cpu/network.h"
#include "kernels/cpu/scratch.h"

namespace acerlab::kernels::cpu {

/// The transpose of up to kMaskRows sparse rows: for each column, its values and a bit mask of non-zero rows.
class Columns {
 public:
  Columns(int cols, Scratch& scratch)
      : cols_(cols),
        used_(scratch.take<int>(cols)),
        masks_(scratch.take<std::uint64_t>(cols)),
        values_(scratch.matrix(cols, kStride)) {}

  /// Loads `rows` rows, of which row i is row `picked[i]` of x.
  void take(int rows, SparseMatrix x, const int* picked) {
    std::uint64_t* const masks = masks_;  // local copies stay in registers
    const Matrix<float> values = values_;
    std::fill_n(masks, cols_, 0);
    for (int row = 0; row < rows; ++row) {
      const std::uint64_t bit = std::uint64_t{1} << row;
      const Cell* const later = x.cells.at(picked[std::min(row + 3, rows - 1)]);
      for (int line = 0; line < 3; ++line) __builtin_prefetch(later + 8 * line);
      for (const auto [index, value] : std::span(x.cells.at(picked[row]), *x.counts.at(picked[row]))) {
        values.data[std::int64_t{index} * kStride + row] = value;
        masks[index] |= bit;
      }
    }
    int count = 0;
    for (int col = 0; col < cols_; ++col) {
      used_[count] = col;
      count += masks[col] != 0 ? 1 : 0;
    }
    count_ = count;
  }
  /// out += thisᵀ·b
  void add_product(int cols, Matrix<const float> b, Matrix<float> out) const {
    multiply(
        MaskedProduct{count_, padded(cols), {masks_, 1}, 1, {values_.read()}, b, out, 0, true, {}, used_});
  }

 private:
  static constexpr int kStride = kMaskRows + Layer::kAlignment;  // padded against cache-set conflicts
  int cols_, count_ = 0;
  int* used_;
  std::uint64_t* masks_;
  Matrix<float> values_;
};

}  // namespace acerlab::kernels::cpu
