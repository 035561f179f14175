#include "engine/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/autodiff.h"
#include "engine/primitives.h"
#include "engine/views.h"

namespace acerlab {

// The bits of zero are the same for f32 and i32.
Tensor Layout::zeros(DType type) const { return compute(Function::kIdentity, {0}, empty(type)); }

bool are_the_same_counts(const Tensor& a, const Tensor& b) {
  return a.aliases(b) && (!a || a.counted_axis() == b.counted_axis());
}

Layout broadcast(const Check& check, const Layout& a, const Layout& b) {
  const auto refuse = [&](const char* reason) {
    check.fail(fmt::format("shapes {} and {} {}", a.shape.text(), b.shape.text(), reason));
  };
  Layout both{a.device, a.shape.with_rank(std::max(a.shape.rank(), b.shape.rank())),
              a.live ? a.live : b.live};
  for (const Axis axis : kAxes) {
    const int fewer = std::min(a.shape[axis], b.shape[axis]);
    const int more = std::max(a.shape[axis], b.shape[axis]);
    if (fewer == more) continue;
    if (fewer != 1) refuse("do not broadcast");
    if (const Layout& repeated = a.shape[axis] == 1 ? a : b;
        repeated.live && (axis == kLearners || repeated.is_ragged_along(axis)))
      refuse("do not broadcast, since rows that have live counts cannot repeat");
    both.shape = both.shape.with(axis, more);
  }
  if (a.live && b.live && !are_the_same_counts(a.live, b.live))
    refuse("have different live counts; match them with narrow_rows or widen_rows");
  return both;
}

void check_repeats(const Check& check, const Layout& from, const Shape& to) {
  if (broadcast(check, from, {from.device, to, {}}).shape.with_rank(1) != to.with_rank(1))
    check.fail(fmt::format("shape {} does not repeat to {}", from.shape.text(), to.text()));
}

Tensor repeat_to(const Tensor& x, const Layout& layout) {
  Strides strides{};
  for (const Axis axis : kAxes) strides[axis] = x.region().stride(axis);
  const Shape shape = layout.shape.with(kChannels, std::max(x.channels(), layout.shape[kChannels]));
  return attach_general(
      "broadcast_to", x.strided(shape, strides).with_live(layout.live), {x},
      [before = Layout::of(x)](const Pullback& pull, int) { return sum_to(pull.cotangent(), before); });
}

Tensor sum_to(Tensor cotangent, const Layout& operand) {
  for (const Axis axis : in_reducing_order(cotangent)) {
    if (cotangent.shape()[axis] != operand.shape[axis]) cotangent = sum_along(cotangent, axis);
  }
  if (cotangent.live() && !operand.live) cotangent = widen_rows(cotangent, {});
  if (cotangent.learners() != operand.shape[kLearners]) cotangent = sum_along(cotangent, kLearners);
  const bool is_alike =
      cotangent.shape().rank() == operand.shape.rank() && are_the_same_counts(cotangent.live(), operand.live);
  return is_alike ? cotangent : repeat_to(cotangent, operand);
}

Tensor reduced_flags(const Tensor& x) {
  const Tensor flags = x.reduced_rows();
  if (!flags) return {};
  Strides strides{};
  strides[kLearners] = flags.strides()[kLearners];
  strides[x.ragged_axis()] = flags.strides()[kRows];
  const Shape shape = Shape::of({flags.learners()}).with(x.ragged_axis(), flags.rows());
  return flags.strided(shape, strides).with_live(x.live());
}

Tensor without_skipped_rows(const Tensor& x) { return x.reduced_rows() ? where(reduced_flags(x), x, 0) : x; }

std::array<Axis, kInnerAxes.size()> in_reducing_order(const Tensor& x) {
  std::array axes = kInnerAxes;
  const Axis outermost = x.live()                            ? x.ragged_axis()
                         : x.shape().with_rank(3).rank() > 3 ? x.shape().with_rank(3).axis(1)
                                                             : kRows;
  std::ranges::stable_partition(axes, [=](Axis axis) { return axis != outermost && axis != kCols; });
  return axes;
}

}  // namespace acerlab
