// Copying and adding up the rows of a matrix, in vectors.
#pragma once

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// Takes the cotangent `dy` of one output back: dx += dy·weights where x is positive, and gradient += dy·x.
void through_output(int cols, float dy, const float* x, const float* weights, float* dx, float* gradient);

/// Row i becomes a copy of row `sources[i]`, in whole vectors. The sources are numbered as they first come.
void spread_rows(int rows, int cols, const int* sources, Matrix<float> x);

/// Zeroes whole vectors.
void clear(int rows, int cols, Matrix<float> out);

/// Adds the rows of a matrix to `out`, in order.
void add_rows(int rows, int cols, Matrix<const float> from, float* out);

/// Row i of `out` becomes the sum of the rows `firsts[i]`, `nexts` of that and so on, that lie before `end`.
/// The first must. It fills the last vector with zeros.
void sum_lists(int rows, int cols, const int* firsts, const int* nexts, int end, Matrix<const float> from,
               Matrix<float> out);

/// Copies a matrix of any strides into one whose columns are contiguous.
void pack(int rows, int cols, Matrix<const float> from, Matrix<float> to);

}  // namespace acerlab::kernels::cpu
