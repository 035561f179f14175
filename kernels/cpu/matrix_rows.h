// SIMD routines that copy and add up the rows of a matrix.
#pragma once

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// Backpropagates the gradient `dy` of one output: dx += dy·weights where x > 0, and gradient += dy·x.
void through_output(int cols, float dy, const float* x, const float* weights, float* dx, float* gradient);

/// Copies row `sources[i]` to row i, in place. Source rows must be numbered in order of first appearance.
void spread_rows(int rows, int cols, const int* sources, Matrix<float> x);

/// Zeroes a matrix, with `cols` rounded up to whole vectors.
void clear(int rows, int cols, Matrix<float> out);

/// Adds the rows of a matrix to `out`, in order.
void add_rows(int rows, int cols, Matrix<const float> from, float* out);

/// Sets row i of `out` to the sum of a linked list of rows of `from`. The list starts at `firsts[i]`, which
/// must be below `end`, and follows `nexts` until it reaches `end`. The last vector is padded with zeros.
void sum_lists(int rows, int cols, const int* firsts, const int* nexts, int end, Matrix<const float> from,
               Matrix<float> out);

/// Copies a matrix of any strides into one whose columns are contiguous.
void pack(int rows, int cols, Matrix<const float> from, Matrix<float> to);

}  // namespace acerlab::kernels::cpu
