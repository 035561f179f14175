// The general matrix product.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

/// out = op(a) · op(b) for each channel and learner, where op transposes if asked. Either operand may
/// broadcast over channels and learners. Columns are contiguous, and rows do not overlap.
///
/// Where a is transposed the sum runs over its live rows. cuBLAS cannot see those, so on CUDA the caller
/// zeroes the dead rows of both operands first.
struct Matmul {
  ACERLAB_OP("matmul")
  In<float> a, b;
  bool transpose_a, transpose_b;
  Out<float> out;

  Work work(auto& meter) const {
    const double depth = transpose_a ? meter.rows(a) / a.learners : a.cols;
    return {2 * depth * meter.elements(out), meter.bytes(a, b, out)};
  }
};

}  // namespace acerlab::kernels
