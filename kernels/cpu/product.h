// Register-tiled matrix products. Columns must be contiguous, except in a dense product's `a` and `b`.
// Padding is optional, but widths that fill whole SIMD vectors avoid masked stores, which are slow on AMD.
#pragma once

#include "kernels/cpu/matrix_rows.h"
#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// Returns the number of floats in a SIMD vector.
int lanes();

/// A large product is cache-blocked and split among `own_threads()`. Neither changes any bit of the result.
void multiply(const Product& product);
/// Multiplies at any depth, without support for `start` or `gate`. A deep product is summed in blocks
/// that are accumulated in double precision, so that its error does not grow with the depth.
void multiply_deep(const Product& product);
/// Computes row i of the result from row `picked[i]` of the sparse operand, or from row i if that is null.
void multiply(const SparseProduct& product, const int* picked);

}  // namespace acerlab::kernels::cpu
