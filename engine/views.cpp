#include "engine/views.h"

#include <fmt/core.h>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/ops.h"

namespace acerlab {
namespace {

Check check_view(const char* op, const Tensor& x) { return Check(op, x).holds("x", x, x.type()); }

Check check_all_live(const char* op, const Tensor& x) {
  const Check check = check_view(op, x);
  if (x.live())
    check.fail(
        fmt::format("x, of shape {}, has live counts; widen_rows can zero its dead rows", x.shape().text()));
  return check;
}

}  // namespace

Tensor slice(const Tensor& x, Axis axis, int begin, int end) {
  const Check check = check_view("slice", x);
  const int size = x.shape()[axis];
  if (begin < 0 || begin >= end || end > size)
    check.fail(fmt::format("[{}, {}) is not a part of the {} along its axis in {}", begin, end, size,
                           x.shape().text()));
  Tensor live = axis == kRows && end - begin < size ? Tensor() : x.live();
  if (axis == kLearners && live) {
    const Tensor flags = x.reduced_rows();
    live = slice(live, axis, begin, end).reducing_only(flags ? slice(flags, axis, begin, end) : flags);
  }
  Tensor part =
      x.strided(x.shape().with(axis, end - begin), x.strides(), begin * x.strides()[axis]).with_live(live);
  if (axis == kChannels) return part;
  return attach_unary(part, x, [=, whole = Layout::of(x)](const Tensor& cotangent) {
    Tensor padded = whole.with(kChannels, cotangent.channels()).zeros();
    copy_into(slice(padded, axis, begin, end), cotangent);
    return padded;
  });
}

Tensor transpose(const Tensor& x) {
  check_all_live("transpose", x);
  return attach_unary(swap_axes(x, kRows, kCols), x, transpose);
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  const Check check = check_all_live("reshape", x);
  if (shape.elements() != x.shape().elements())
    check.fail(fmt::format("shapes {} and {} differ in size", x.shape().text(), shape.text()));
  const std::int64_t cols = shape[kCols];
  const Tensor::Strides strides{cols * shape[kRows] * shape[kLearners], cols * shape[kRows], cols, 1};
  return attach_unary(contiguous(x).strided(shape, strides), x,
                      [before = x.shape()](const Tensor& cotangent) {
                        return reshape(cotangent, before.with(kChannels, cotangent.channels()));
                      });
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  const Layout before = Layout::of(x);
  check_repeats(check_view("broadcast_to", x), before, shape);
  if (shape == x.shape()) return x;
  return attach_unary(repeat_to(x, {x.device(), shape, x.live()}), x,
                      [before](const Tensor& cotangent) { return sum_to(cotangent, before); });
}

Tensor narrow_rows(const Tensor& x, const Tensor& counts) {
  check_view("narrow_rows", x);
  if (counts.aliases(x.live())) return x;
  return attach_unary(x.with_live(counts), x,
                      [before = x.live()](const Tensor& cotangent) { return widen_rows(cotangent, before); });
}

Tensor widen_rows(const Tensor& x, const Tensor& counts) {
  Check("widen_rows", x).holds("x", x);
  if (counts.aliases(x.live())) return x;
  if (const Tensor flags = x.reduced_rows(); flags && !counts) {
    const Tensor kept = where(flags, x, 0);  // `flags` has plain counts, so the recursion ends
    return widen_rows(kept, counts);
  }
  const Tensor wide = Layout{x.device(), x.shape(), counts}.zeros();
  copy_into(wide, x);
  return attach_unary(wide, x,
                      [before = x.live()](const Tensor& cotangent) { return cotangent.with_live(before); });
}

}  // namespace acerlab
