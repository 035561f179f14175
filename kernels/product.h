// Descriptions of the matrix products from which both the CPU and the GPU build network layers.
#pragma once

#include <cstdint>

#include "kernels/view.h"

namespace acerlab::kernels {

template <class T>
struct Matrix {
  T* data = nullptr;
  std::int64_t row_stride = 0, col_stride = 1;

  ACERLAB_HD explicit operator bool() const { return data != nullptr; }
  ACERLAB_HD T* at(int row, int col = 0) const { return data + row * row_stride + col * col_stride; }
  ACERLAB_HD Matrix from(int row, int col = 0) const { return {at(row, col), row_stride, col_stride}; }
  ACERLAB_HD Matrix transposed() const { return {data, col_stride, row_stride}; }
  ACERLAB_HD Matrix<const T> read() const { return {data, row_stride, col_stride}; }
};

/// Returns the [rows, cols] slice of a view for one learner and channel. Columns must be contiguous.
template <class T>
ACERLAB_HD Matrix<T> matrix(const View<T>& view, int learner, int channel = 0) {
  return {view.row(learner, 0, channel), view.row_stride, 1};
}

/// out [rows, cols] = start + a [rows, depth] · b [depth, cols], summed in increasing order of depth.
struct Product {
  /// Returns the product that computes `count` rows from `row` and `width` columns from `col` of the result.
  Product part(int row, int count, int col, int width) const {
    const auto at = [=](Matrix<const float> optional) {
      return optional ? optional.from(row, col) : optional;
    };
    return {count,     width, depth,    a.from(row), b.from(0, col), out.from(row, col),
            at(start), relu,  at(gate), at(addend)};
  }

  int rows, cols, depth;
  Matrix<const float> a, b;
  Matrix<float> out;
  Matrix<const float> start;  ///< optional: a bias with row stride 0, or `out` itself to accumulate
  bool relu = false;
  Matrix<const float> gate;  ///< optional: `out` is zeroed where gate ≤ 0, for ReLU's backward pass
  /// Optional. Unlike `start`, it is added last, so it rounds as a separate addition would. It precedes
  /// `relu`.
  Matrix<const float> addend;
};

/// A sparse matrix. Row r has counts[r] non-zero entries, listed in row r of `cells`.
struct SparseMatrix {
  Matrix<const Cell> cells;
  Matrix<const int> counts;
};

/// A Product whose left operand is sparse.
struct SparseProduct {
  int rows, cols;
  SparseMatrix a;
  Matrix<const float> b;
  Matrix<float> out;
  Matrix<const float> start;
  bool relu = false;
  Matrix<const float> gate, addend;
};

}  // namespace acerlab::kernels
