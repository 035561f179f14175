#include "engine/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/primitives.h"
#include "engine/tracer.h"

namespace acerlab {
namespace {

Check check_view(const char* op, const Tensor& x) { return Check(op, x).holds("x", x, x.type()); }

/// Returns a non-differentiable view of `count` entries of an axis.
Tensor entries_of(const Tensor& x, Axis axis, int first, int count, int step) {
  Tensor live = axis == x.ragged_axis() && count < x.shape()[axis] ? Tensor() : x.live();
  if (axis == kLearners && live) {
    const Tensor flags = x.reduced_rows();
    const auto own = [=](const Tensor& all) { return all ? entries_of(all, axis, first, count, step) : all; };
    live = own(live).counting(x.ragged_axis()).reducing_only(own(flags));
  }
  Strides strides = x.strides();
  strides[axis] *= step;
  return x.strided(x.shape().with(axis, count), strides, first * x.strides()[axis]).with_live(live);
}

/// `sources` gives, for each axis of the result, the axis of x that goes there.
Tensor move_axes(const Tensor& x, const std::array<Axis, kAxes.size()>& sources) {
  Shape shape = x.shape();
  Strides strides{};
  std::array<Axis, kAxes.size()> targets{};
  for (const Axis axis : kAxes) {
    shape = shape.with(axis, x.shape()[sources[axis]]);
    strides[axis] = x.strides()[sources[axis]];
    targets[sources[axis]] = axis;
  }
  Tensor moved = x.strided(shape, strides);
  if (sources[kChannels] != kChannels || sources[kLearners] != kLearners) return moved;
  return attach_general("permute", moved.with_live(x.live().counting(targets[x.ragged_axis()])), {x},
                        [targets, before = Layout::of(x)](const Pullback& pull, int) {
                          return sum_to(move_axes(pull.cotangent(), targets), before);
                        });
}

/// Returns the strides with which `shape` covers the elements of x in row-major order, if there are any.
std::optional<Strides> strides_for(const Tensor& x, const Shape& shape) {
  Strides strides{};
  // The axes of x that have been taken end in a run of `left` evenly spaced elements that is still unused.
  std::int64_t left = 1, stride = 1;
  for (int to = kCols, from = kCols; to >= 0; --to) {
    for (; left % shape[kAxes[to]] != 0; --from) {
      if (left == 1) stride = x.strides()[from];
      if (x.shape()[kAxes[from]] > 1 && x.strides()[from] != stride * left) return {};
      left *= x.shape()[kAxes[from]];
    }
    strides[to] = stride;
    stride *= shape[kAxes[to]];
    left /= shape[kAxes[to]];
  }
  return strides;
}

/// Returns x's live counts for the axis of `shape` that holds the same entries as its ragged one.
Tensor counts_in(const Check& check, const Tensor& x, const Shape& shape) {
  const auto inside = [](const Shape& whole, Axis axis) { return whole.packed_strides()[axis]; };
  const Axis ragged = x.ragged_axis();
  for (int number = 1; number < shape.rank() && shape[kLearners] == x.learners(); ++number) {
    const Axis axis = shape.axis(number);
    if (shape[axis] == x.shape()[ragged] && inside(shape, axis) == inside(x.shape(), ragged))
      return x.live().counting(axis);
  }
  check.fail(fmt::format(
      "x, of shape {}, has live counts along its axis of {}, which the shape {} would split or merge",
      x.shape().text(), x.shape()[ragged], shape.text()));
}

}  // namespace

Tensor slice(const Tensor& x, Axis axis, int begin, int end, int step) {
  ACERLAB_TRACE("slice", {x}, {from_the_end(axis), begin, end, step});
  const Check check = check_view("slice", x);
  const int size = x.shape()[axis];
  if (begin < 0 || begin >= end || end > size || step < 1)
    check.fail(fmt::format("[{}, {}) in steps of {} is not a part of the {} along its axis in {}", begin, end,
                           step, size, x.shape().text()));
  const Window window = [=](const Tensor& whole) {
    return entries_of(whole, axis, begin, (end - begin - 1) / step + 1, step);
  };
  return axis == kChannels ? window(x) : attach_window(x, window);
}

Tensor flip(const Tensor& x, Axis axis) {
  ACERLAB_TRACE("flip", {x}, {from_the_end(axis)});
  const Check check = check_view("flip", x);
  if (axis == kChannels || Layout::of(x).is_ragged_along(axis) || (axis == kLearners && x.live()))
    check.fail(
        fmt::format("x, of shape {}, has live counts, so that axis cannot be reversed", x.shape().text()));
  return attach_general("flip", entries_of(x, axis, x.shape()[axis] - 1, x.shape()[axis], -1), {x},
                        [axis](const Pullback& pull, int) { return flip(pull.cotangent(), axis); });
}

Tensor permute(const Tensor& x, const std::vector<int>& order) {
  ACERLAB_TRACE("permute", {x}, order);
  const Check check = check_view("permute", x);
  const Shape& shape = x.shape();
  std::array sources = kAxes;
  for (int i = 0; i < std::ssize(order) && i < shape.rank(); ++i)
    sources[shape.axis(i)] = shape.axis(order[i]);
  if (std::ssize(order) != shape.rank() || sources[kLearners] != kLearners ||
      !std::ranges::is_permutation(sources, kAxes))
    check.fail(fmt::format("({}) must name each of the {} axes of {} once, with 0, the learners, first",
                           fmt::join(order, ", "), shape.rank(), shape.text()));
  return move_axes(x, sources);
}

Tensor swap_axes(const Tensor& x, Axis a, Axis b) {
  ACERLAB_TRACE("swap_axes", {x}, {from_the_end(a), from_the_end(b)});
  check_view("swap_axes", x);
  std::array sources = kAxes;
  std::swap(sources[a], sources[b]);
  return move_axes(x, sources);
}

Tensor transpose(const Tensor& x) { return swap_axes(x, kRows, kCols); }

Tensor reshape(const Tensor& x, const Shape& shape) {
  ACERLAB_TRACE("reshape", {x}, shape.sizes());
  const Check check = check_view("reshape", x);
  if (shape.elements() != x.shape().elements())
    check.fail(fmt::format("shapes {} and {} differ in size", x.shape().text(), shape.text()));
  const Tensor live = x.live() ? counts_in(check, x, shape) : Tensor();
  const std::optional<Strides> strides = strides_for(x, shape);
  if (!strides) return reshape(copy(x), shape);
  return attach_general("reshape", x.strided(shape, *strides).with_live(live), {x},
                        [before = Layout::of(x)](const Pullback& pull, int) {
                          const Tensor& g = pull.cotangent();
                          return reshape(g, before.shape.with(kChannels, g.channels()));
                        });
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  ACERLAB_TRACE("broadcast_to", {x}, shape.sizes());
  check_repeats(check_view("broadcast_to", x), Layout::of(x), shape);
  return shape == x.shape() ? x : repeat_to(x, {x.device(), shape, x.live()});
}

Tensor narrow_rows(const Tensor& x, const Tensor& counts) {
  check_view("narrow_rows", x);
  if (are_the_same_counts(counts, x.live())) return x;
  return attach_general(
      "narrow_rows", x.with_live(counts), {x},
      [before = x.live()](const Pullback& pull, int) { return widen_rows(pull.cotangent(), before); });
}

Tensor widen_rows(const Tensor& x, const Tensor& counts) {
  Check("widen_rows", x).holds("x", x);
  if (are_the_same_counts(counts, x.live())) return x;
  const Tensor kept = counts ? x : without_skipped_rows(x);
  const Tensor wide = Layout{x.device(), x.shape(), counts}.zeros();
  run_primitive(Function::kIdentity, {kept}, wide, x.live());
  return attach_general("widen_rows", wide, {kept}, [before = x.live()](const Pullback& pull, int) {
    return narrow_rows(pull.cotangent(), before);
  });
}

}  // namespace acerlab
