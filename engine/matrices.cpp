// Implements the matrix ops of engine/ops.h. engine/tensor.h explains live rows.
#include <fmt/core.h>

#include <algorithm>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/primitives.h"
#include "engine/recording.h"
#include "engine/tracer.h"
#include "engine/views.h"
#include "kernels/cuda/runtime.h"

namespace acerlab {
namespace {

constexpr std::array kBatchAxes{kInnerAxes[0], kInnerAxes[1], kInnerAxes[2]};

/// Returns the axes of x that take part in broadcasting.
Layout batch_of(const Tensor& x) { return Layout::of(x).with(kRows, 1).with(kCols, 1); }

bool has_batch(const Shape& shape) {
  return std::ranges::any_of(kBatchAxes, [&](Axis axis) { return shape[axis] > 1; });
}

/// cuBLAS is faster on large matrices, though it cannot skip dead rows or absorb an addition.
bool suits_blas(const Tensor& a, const Tensor& b) {
  constexpr int kSmallestSide = 256;
  return a.device().is_cuda() && !has_batch(a.shape()) && !has_batch(b.shape()) &&
         std::min({a.rows(), a.cols(), b.cols()}) >= kSmallestSide;
}

/// Returns the factor with its dead entries along `depth` zeroed, and with strides that cuBLAS accepts.
Tensor for_blas(const Tensor& factor, Axis depth) {
  const Tensor x = Layout::of(factor).is_ragged_along(depth) ? widen_rows(factor, {}) : factor;
  const auto is_packed = [&](Axis inner, Axis outer) {
    return x.strides()[inner] == 1 && x.strides()[outer] >= x.shape()[inner];
  };
  return is_packed(kCols, kRows) || is_packed(kRows, kCols) ? x : copy(x);
}

/// Returns whether b is small enough to stay in the nearest cache. The product is then an instruction, which
/// fuses with its neighbours. The CPU's kernel needs rows and columns as its two innermost axes.
bool suits_instruction(const Tensor& a, const Tensor& b, const Layout& result) {
  constexpr int kMostEntries = 2048;
  const auto is_outermost = [&](Axis ragged) {
    return std::ranges::none_of(kBatchAxes,
                                [&](Axis axis) { return axis < ragged && result.shape[axis] > 1; });
  };
  return std::int64_t{b.rows()} * b.cols() <= kMostEntries && a.rows() > 1 && b.cols() > 1 &&
         (result.live ? is_outermost(result.live.counted_axis()) : !a.live()) &&
         !Layout::of(b).is_ragged_along(kRows);
}

/// Returns whether the sum of a·b over the batch axes is one product whose depth runs through the batch.
bool can_sum_batch(const Tensor& a, const Tensor& b) {
  const auto* const outermost =
      std::ranges::find_if(kBatchAxes, [&](Axis axis) { return a.shape()[axis] > 1; });
  const auto is_ragged_inside = [&](const Tensor& x) { return x.live() && x.ragged_axis() != *outermost; };
  return outermost != kBatchAxes.end() && !is_ragged_inside(a) && !is_ragged_inside(b) &&
         std::ranges::all_of(kBatchAxes, [&](Axis axis) { return a.shape()[axis] == b.shape()[axis]; });
}

Tensor product_summed_to(const Tensor& a, const Tensor& b, const Layout& layout);

/// Both factors may be ragged only along the same axis of the product, with the same counts.
Tensor product(Tensor a, Tensor b, bool sums_batch) {
  if (Layout::of(b).is_ragged_along(kCols)) return transpose(product(transpose(b), transpose(a), sums_batch));
  const Check check("matmul", a);
  const bool uses_blas = suits_blas(a, b);
  if (uses_blas) {
    kernels::cuda::load_blas(a.device().stream());
    // Dead entries may hold NaN, so both factors need zeros there.
    const Tensor counts = Layout::of(a).is_ragged_along(kCols)   ? a.live()
                          : Layout::of(b).is_ragged_along(kRows) ? b.live()
                                                                 : Tensor();
    a = for_blas(counts ? narrow_rows(a, counts.counting(kCols)) : a, kCols);
    b = for_blas(counts ? narrow_rows(b, counts.counting(kRows)) : b, kRows);
  }
  Layout layout = broadcast(check, Layout::of(a).with(kCols, 1), batch_of(b).with(kCols, b.cols()));
  if (sums_batch) {
    a = transpose(contiguous(transpose(a)));
    b = contiguous(b);
    for (const Axis axis : kBatchAxes) layout = layout.with(axis, 1);
  }
  const Tensor out = layout.empty();
  if (!sums_batch && suits_instruction(a, b, layout)) {
    // A transposed matrix that the whole batch shares is copied once, rather than once for each tile.
    compute(Function::kProduct, {a, has_batch(b.shape()) || b.strides()[kCols] == 1 ? b : copy(b)}, out);
  } else {
    const Tensor live = a.live()                               ? a.live()
                        : Layout::of(b).is_ragged_along(kRows) ? b.live().counting(kCols)
                                                               : b.live();
    launch(out.device(), graph::Node{.kind = graph::Kind::kProduct,
                                     .inputs = {operand_of(a), operand_of(b), {}},
                                     .outputs = {operand_of(out)},
                                     .live = operand_of(live),
                                     .ragged = live.counted_axis(),
                                     .uses_blas = uses_blas});
  }
  return attach_general("matmul", out, {a, b}, [a, b](const Pullback& pull, int input) {
    return input == 0 ? product_summed_to(pull.cotangent(), transpose(b), Layout::of(a))
                      : product_summed_to(transpose(a), pull.cotangent(), Layout::of(b));
  });
}

Tensor product_summed_to(const Tensor& a, const Tensor& b, const Layout& layout) {
  return sum_to(product(a, b, !has_batch(layout.shape) && can_sum_batch(a, b)), layout);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  ACERLAB_TRACE("matmul", {a, b});
  if (a.holds_integers() || b.holds_integers()) return matmul(to_float(a), to_float(b));
  const Check check = Check("matmul", a).holds("a", a).holds("b", b);
  const auto refuse = [&](const std::string& reason) {
    check.fail(
        fmt::format("shapes {} and {} do not multiply: {}", a.shape().text(), b.shape().text(), reason));
  };
  if (a.cols() != b.rows()) refuse(fmt::format("a has {} columns, but b has {} rows", a.cols(), b.rows()));
  for (const Axis axis : {kLearners, kBatchAxes[0], kBatchAxes[1], kBatchAxes[2]}) {
    if (a.shape()[axis] != b.shape()[axis] && std::min(a.shape()[axis], b.shape()[axis]) > 1)
      refuse("their leading axes do not broadcast");
  }
  const bool a_is_short = Layout::of(a).is_ragged_along(kCols),
             b_is_short = Layout::of(b).is_ragged_along(kRows);
  if (a.live() && b.live() && !(a_is_short && b_is_short && a.live().aliases(b.live()))) {
    if (a_is_short) return matmul(widen_rows(a, {}), b);
    if (b_is_short) return matmul(a, widen_rows(b, {}));
    if (a.ragged_axis() >= kRows || b.ragged_axis() >= kRows)
      refuse("the result would have live counts along two axes");
  }
  if ((a.live() && a.learners() < b.learners()) || (b.live() && b.learners() < a.learners()))
    refuse("rows that have live counts cannot repeat");
  Tensor result =
      product(a_is_short ? without_skipped_rows(a) : a, b_is_short ? without_skipped_rows(b) : b, false);
  label("matmul", {a, b}, {result});  // which kernel it takes is no part of a loss
  return result;
}

Tensor to_dense(const SparseRows& matrix) {
  const Layout layout = Layout::of(matrix.cells).with(kCols, matrix.cols);
  Check("to_dense", matrix.cells).is("the matrix", matrix, layout.shape);
  Tensor out = layout.empty();
  launch(out.device(), graph::Node{.kind = graph::Kind::kToDense,
                                   .inputs = {operand_of(matrix.cells), operand_of(matrix.counts)},
                                   .outputs = {operand_of(out)},
                                   .live = operand_of(out.live())});
  return out;
}

}  // namespace acerlab
