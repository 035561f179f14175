// The matrix product from which both devices build their layers.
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

/// One learner's and one channel's share of a view whose columns are contiguous.
template <class T>
ACERLAB_HD Matrix<T> matrix(const View<T>& view, int learner, int channel = 0) {
  return {view.row(learner, 0, channel), view.row_stride, 1};
}

/// out [rows, cols] = start + a [rows, depth] · b [depth, cols], summed in the order of depth.
struct Product {
  /// The product that gives some of the rows and columns.
  Product part(int row, int count, int col, int width) const {
    const auto at = [=](Matrix<const float> optional) {
      return optional ? optional.from(row, col) : optional;
    };
    return {count, width, depth, a.from(row), b.from(0, col), out.from(row, col), at(start), relu, at(gate)};
  }

  int rows, cols, depth;
  Matrix<const float> a, b;
  Matrix<float> out;
  Matrix<const float> start;  ///< optional: a bias with no row stride, or `out` itself
  bool relu = false;
  Matrix<const float> gate;  ///< optional: `out` is zero where this is not positive, as ReLU's derivative is
};

/// The rows of a sparse matrix, from one of them on.
struct SparseMatrix {
  Matrix<const Cell> cells;
  Matrix<const int> counts;
};

/// The same product, where `a` is sparse.
struct SparseProduct {
  int rows, cols;
  SparseMatrix a;
  Matrix<const float> b;
  Matrix<float> out;
  Matrix<const float> start;
  bool relu = false;
  Matrix<const float> gate;
};

}  // namespace acerlab::kernels
