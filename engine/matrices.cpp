// Implements the matrix ops of engine/ops.h. engine/tensor.h explains live rows.
#include <fmt/core.h>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "kernels/cuda/runtime.h"
#include "kernels/general.h"
#include "kernels/matmul.h"

namespace acerlab {
namespace {

struct Factor {
  Tensor matrix;
  bool transposed = false;

  /// Returns the size along kRows or kCols, after any transposition.
  int size(Axis axis) const { return (axis == kRows) != transposed ? matrix.rows() : matrix.cols(); }
};

bool is_row_major(const Tensor& x) {
  return (x.cols() == 1 || x.strides()[kCols] == 1) && (x.rows() == 1 || x.strides()[kRows] >= x.cols());
}

/// Returns an equivalent row-major factor, as the kernel needs. A transposed view is not copied.
Factor row_major(const Factor& factor) {
  const Tensor matrix = stop_gradient(factor.matrix);
  if (is_row_major(matrix)) return {matrix, factor.transposed};
  if (!matrix.live() && is_row_major(transpose(matrix))) return {transpose(matrix), !factor.transposed};
  return {contiguous(matrix), factor.transposed};
}

/// Only `a` may have live row counts, unless it is transposed, in which case `b` must have the same counts.
Tensor product(const Check& check, Factor a, Factor b) {
  const Device device = a.matrix.device();
  const auto batch = [](const Tensor& x) { return Layout::of(x).with(kRows, 1).with(kCols, 1); };
  Layout layout =
      a.transposed ? batch(a.matrix).with(kRows, a.size(kRows)) : Layout::of(a.matrix).with(kCols, 1);
  layout = broadcast(check, layout, batch(b.matrix).with(kCols, b.size(kCols)));
  if (device.is_cuda()) kernels::cuda::load_blas(device.stream());
  if (device.is_cuda() && a.transposed) {
    // cuBLAS reads all rows, so zero the dead ones. Rows that reductions skip already have a zero gradient.
    for (Tensor* const matrix : {&a.matrix, &b.matrix})
      *matrix =
          widen_rows(matrix->with_live(matrix->live() ? matrix->live().reducing_only({}) : Tensor()), {});
  }
  a = row_major(a);
  b = row_major(b);
  Tensor out = layout.empty();
  launch(device, kernels::Matmul{a.matrix.in(), b.matrix.in(), a.transposed, b.transposed, out.out()});
  return out;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  const Check check = Check("matmul", a).holds("a", a).holds("b", b);
  if (a.cols() != b.rows())
    check.fail(fmt::format("a has {} columns, but b has {} rows", a.cols(), b.rows()));
  if (b.live()) return matmul(a, widen_rows(b, {}));
  return attach({product(check, {a}, {b})}, {a, b}, [=](const Pullback& pull) {
    const Factor g{pull.cotangents[0]};
    return std::vector{pull.wanted[0] ? sum_to(product(check, g, {b, true}), Layout::of(a)) : Tensor(),
                       pull.wanted[1] ? sum_to(product(check, {a, true}, g), Layout::of(b)) : Tensor()};
  })[0];
}

Tensor to_dense(const SparseRows& matrix) {
  const Layout layout = Layout::of(matrix.cells).with(kCols, matrix.cols);
  Check("to_dense", matrix.cells).is("the matrix", matrix, layout.shape);
  Tensor out = layout.empty();
  launch(out.device(),
         kernels::ToDense{matrix.cells.in<kernels::Cell>(), matrix.counts.in<int>(), out.out()});
  return out;
}

}  // namespace acerlab
