// The general batched matrix product. view.h explains channels, learners and live rows.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

/// Computes out = op(a) · op(b) for each channel and learner, where op optionally transposes. Either operand
/// may broadcast over channels and learners. Columns must be contiguous, and rows must not overlap.
///
/// If `a` is transposed, the sum runs over its live rows. cuBLAS cannot read that count, so on CUDA the
/// caller must first zero the other rows of both operands.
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
