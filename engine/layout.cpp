#include "engine/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/ops.h"
#include "engine/views.h"

namespace acerlab {

Tensor Layout::zeros() const {
  Tensor result = empty();
  fill(result, 0);
  return result;
}

Layout broadcast(const Check& check, const Layout& a, const Layout& b) {
  const auto refuse = [&](const char* reason) {
    check.fail(fmt::format("shapes {} and {} {}", a.shape.text(), b.shape.text(), reason));
  };
  Layout both{a.device, a.shape, a.live ? a.live : b.live};
  for (const Axis axis : kAxes) {
    const int fewer = std::min(a.shape[axis], b.shape[axis]);
    const int more = std::max(a.shape[axis], b.shape[axis]);
    if (fewer == more) continue;
    if (fewer != 1) refuse("do not broadcast");
    if ((axis == kLearners || axis == kRows) && (a.shape[axis] == 1 ? a : b).live)
      refuse("do not broadcast, since rows that have live counts cannot repeat");
    both.shape = both.shape.with(axis, more);
  }
  if (a.live && b.live && !a.live.aliases(b.live))
    refuse("have different live counts; match them with narrow_rows or widen_rows");
  return both;
}

void check_repeats(const Check& check, const Layout& from, const Shape& to) {
  if (broadcast(check, from, {from.device, to, {}}).shape != to)
    check.fail(fmt::format("shape {} does not repeat to {}", from.shape.text(), to.text()));
}

Tensor sum_to(Tensor cotangent, const Layout& operand) {
  if (cotangent.rows() != operand.shape[kRows]) cotangent = sum(cotangent, kRows);
  if (cotangent.cols() != operand.shape[kCols]) cotangent = sum(cotangent, kCols);
  if (cotangent.live() && !operand.live) cotangent = widen_rows(cotangent, {});
  if (cotangent.learners() == operand.shape[kLearners]) return cotangent;
  return swap_axes(sum(swap_axes(cotangent, kLearners, kRows), kRows), kLearners, kRows);
}

Tensor repeat_to(const Tensor& x, const Layout& layout) {
  Tensor::Strides strides = x.strides();
  for (const Axis axis : kAxes) {
    if (x.shape()[axis] == 1) strides[axis] = 0;
  }
  return x.strided(layout.shape.with(kChannels, std::max(x.channels(), layout.shape[kChannels])), strides)
      .with_live(layout.live);
}

Tensor swap_axes(const Tensor& x, Axis a, Axis b) {
  Tensor::Strides strides = x.strides();
  std::swap(strides[a], strides[b]);
  return x.strided(x.shape().with(a, x.shape()[b]).with(b, x.shape()[a]), strides);
}

}  // namespace acerlab
