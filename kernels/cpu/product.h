// Register-tiled products. Every matrix but a dense `a` has contiguous columns, and none needs padding.
#pragma once

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

void multiply(const Product& product);
void multiply(const SparseProduct& product);

/// out += aᵀ·b, where a and b have `rows`. Each row of `out` takes its terms in the order of those rows.
void add_transposed(int rows, int cols, SparseMatrix a, Matrix<const float> b, Matrix<float> out);

/// Adds the rows of a matrix to `out`, in order.
void add_rows(int rows, int cols, Matrix<const float> from, float* out);

/// Copies a matrix of any strides into one whose columns are contiguous.
void pack(int rows, int cols, Matrix<const float> from, Matrix<float> to);

}  // namespace acerlab::kernels::cpu
