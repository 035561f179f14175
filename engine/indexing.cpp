// Implements the ops of engine/ops.h that move entries along an axis.
#include <fmt/format.h>

#include <algorithm>

#include "engine/autodiff.h"
#include "engine/primitives.h"
#include "engine/recording.h"
#include "engine/tracer.h"
#include "engine/views.h"
#include "engine/windows.h"

namespace acerlab {
namespace {

void check_indices(const Check& check, const Tensor& indices) {
  check.holds("the index", indices,
              indices.type() == DType::of<std::uint64_t>() ? indices.type() : DType::of<int>());
}

void check_axis(const Check& check, const Shape& shape, Axis axis) {
  if (axis == kChannels || axis == kLearners)
    check.fail(fmt::format("it cannot run along the {} of {}", axis == kChannels ? "channels" : "learners",
                           shape.text()));
}

void check_not_ragged(const Check& check, const Layout& x, Axis axis) {
  check_axis(check, x.shape, axis);
  if (x.is_ragged_along(axis))
    check.fail(fmt::format("it cannot run along the axis of {} in {}, which has live counts", x.shape[axis],
                           x.shape.text()));
}

/// Moves the entries one place up the axis, and starts it with zeros.
Tensor delayed(const Tensor& x, Axis axis) {
  const int size = x.shape()[axis];
  if (size == 1) return Layout::of(x).zeros();
  return assemble(Layout::of(x),
                  {{[=](const Tensor& whole) { return slice(stop_gradient(whole), axis, 1, size); },
                    slice(x, axis, 0, size - 1)}});
}

std::vector<int> joined(std::vector<int> first, const std::vector<int>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// One axis along which `unfold` slides its window.
struct Slide {
  Axis axis;
  int size, step, places;
};

/// Returns the view that holds one position of the window, for each place of it. The position counts the
/// window's entries in row-major order.
Window at_position(const std::vector<Slide>& slides, int position) {
  return [=](const Tensor& whole) {
    Tensor part = stop_gradient(whole);
    int rest = position;
    for (auto slide = slides.rbegin(); slide != slides.rend(); rest /= slide->size, ++slide) {
      const int first = rest % slide->size;
      part = slice(part, slide->axis, first, first + (slide->places - 1) * slide->step + 1, slide->step);
    }
    return part;
  };
}

}  // namespace

Tensor gather(const Tensor& x, const Tensor& indices, Axis axis) {
  ACERLAB_TRACE("gather", {x, indices}, {from_the_end(axis)});
  const Check check = Check("gather", x).holds("x", x, x.holds_integers() ? x.type() : DType::of<float>());
  check_indices(check, indices);
  const Layout input = Layout::of(x);
  check_not_ragged(check, input, axis);
  const Tensor out = broadcast(check, input.with(axis, 1), Layout::of(indices)).empty(x.type());
  return attach_general(
      "gather", compute({Function::kGather, axis}, {x, indices}, out), {x}, [=](const Pullback& pull, int) {
        return sum_to(scatter_add(pull.cotangent(), indices, input.shape[axis], axis), input);
      });
}

Tensor scatter_add(const Operand& values, const Tensor& indices, int size, Axis axis) {
  ACERLAB_TRACE("scatter_add", {values, indices}, {from_the_end(axis), size});
  constexpr int kLongestPlainSum = 16;
  const Check check("scatter_add", indices);
  check_indices(check, indices);
  check_axis(check, indices.shape(), axis);
  if (size < 1) check.fail(fmt::format("the size must be at least 1, not {}", size));
  Layout source = Layout::of(indices);
  Operand terms = values.number;
  if (!values.is_number) {
    terms = to_float(values.tensor);
    source = broadcast(check.holds("the values", terms.tensor), Layout::of(terms.tensor), source);
  }
  if (const Tensor flags = reduced_flags(repeat_to(indices, source)); flags && source.is_ragged_along(axis))
    terms = where(flags, terms, 0);

  const Layout result = source.with(axis, size);
  const Tensor out = result.zeros();
  run_primitive({Function::kScatter, axis}, {terms, indices}, out, source.live,
                source.shape[axis] > kLongestPlainSum ? result.zeros() : Tensor());
  label(fmt::format("scatter_add {} {} {}", values.number, size, static_cast<int>(axis)),
        {values.tensor, indices}, {out});
  return attach_general("scatter_add", out, {terms.tensor},
                        [=, input = Layout::of(terms.tensor)](const Pullback& pull, int) {
                          return sum_to(repeat_to(gather(pull.cotangent(), indices, axis), source), input);
                        });
}

Tensor one_hot(const Tensor& indices, int width) {
  check_indices(Check("one_hot", indices), indices);
  if (width < 1) Check("one_hot", indices).fail(fmt::format("the width must be at least 1, not {}", width));
  return scatter_add(1, indices, width);
}

Tensor concat(const std::vector<Tensor>& parts, Axis axis) {
  ACERLAB_TRACE("concat", {parts.begin(), parts.end()}, {from_the_end(axis)});
  if (parts.empty()) Check("concat", Device::cpu()).fail("it needs at least 1 part, not 0");
  const Check check("concat", parts[0]);
  const bool keeps_integers = std::ranges::all_of(parts, &Tensor::holds_integers);
  Layout across = Layout::of(parts[0]).with(axis, 1);
  for (const Tensor& part : parts) {
    check.holds("a part", part, part.holds_integers() ? part.type() : DType::of<float>());
    check_not_ragged(check, Layout::of(part), axis);
    across = broadcast(check, across, Layout::of(part).with(axis, 1));
  }
  std::vector<Piece> pieces;
  int size = 0;
  for (const Tensor& part : parts) {
    const int begin = std::exchange(size, size + part.shape()[axis]);
    const Tensor own = keeps_integers ? part : to_float(part);
    pieces.push_back({[=](const Tensor& whole) { return slice(stop_gradient(whole), axis, begin, size); },
                      broadcast_to(own, own.shape().with(kChannels, across.shape[kChannels]))});
  }
  return assemble(across.with(axis, size), pieces);
}

Tensor linear_scan(const Tensor& a, const Tensor& b, Axis axis) {
  ACERLAB_TRACE("linear_scan", {a, b}, {from_the_end(axis)});
  if (a.holds_integers() || b.holds_integers()) return linear_scan(to_float(a), to_float(b), axis);
  const Check check = Check("linear_scan", a).holds("a", a).holds("b", b);
  const Layout both = broadcast(check, Layout::of(a), Layout::of(b));
  check_not_ragged(check, both, axis);
  const Tensor h = compute({Function::kScan, axis}, {a, b}, both.empty());
  // The gradient of b runs the same recurrence backwards: g'[i] = a[i + 1]·g'[i + 1] + g[i].
  return attach_general("linear_scan", h, {a, b}, [=, of_b = Layout::of(b)](const Pullback& pull, int input) {
    const Tensor factors = delayed(flip(broadcast_to(a, a.shape().with(axis, both.shape[axis])), axis), axis);
    const Tensor by_b = flip(linear_scan(factors, flip(pull.cotangent(), axis), axis), axis);
    return input == 0 ? sum_to(by_b * delayed(pull.linked(h), axis), Layout::of(a)) : sum_to(by_b, of_b);
  });
}

Tensor unfold(const Tensor& x, const std::vector<int>& window, const std::vector<int>& steps) {
  ACERLAB_TRACE("unfold", {x}, joined(window, steps));
  if (x.holds_integers()) return unfold(to_float(x), window, steps);
  const Check check = Check("unfold", x).holds("x", x);
  const auto refuse = [&] {
    check.fail(fmt::format(
        "a window of ({}) in steps of ({}) does not fit the axes of {} between the learners and the features",
        fmt::join(window, ", "), fmt::join(steps, ", "), x.shape().text()));
  };
  const int count = static_cast<int>(window.size()), features = x.cols();
  if (count == 0 || count > x.shape().rank() - 2 || steps.size() != window.size()) refuse();
  std::vector<Slide> slides;
  Layout result = Layout::of(x);
  int positions = 1;
  for (int i = 0; i < count; ++i) {
    const Axis axis = x.shape().axis(i - count - 1);
    check_not_ragged(check, result, axis);
    if (window[i] < 1 || window[i] > x.shape()[axis] || steps[i] < 1) refuse();
    slides.push_back({axis, window[i], steps[i], (x.shape()[axis] - window[i]) / steps[i] + 1});
    result = result.with(axis, slides.back().places);
    positions *= window[i];
  }
  check_not_ragged(check, result, kCols);

  // One row of the window is contiguous in x, so it is copied at once.
  const Tensor packed = contiguous(x), out = result.with(kCols, positions * features).empty();
  for (int position = 0; position < positions; position += window.back()) {
    const Tensor first = at_position(slides, position)(packed);
    const Tensor place = slice(out, kCols, position * features, (position + window.back()) * features);
    Strides strides = first.strides();
    strides[kCols] = 1;
    compute(Function::kIdentity, {first.strided(place.shape(), strides).with_origin(packed.origin())}, place);
  }
  return attach_general("unfold", out, {x}, [=, input = Layout::of(x)](const Pullback& pull, int) {
    std::vector<Piece> pieces;
    for (int position = 0; position < positions; ++position)
      pieces.push_back({at_position(slides, position),
                        slice(pull.cotangent(), kCols, position * features, (position + 1) * features)});
    return assemble(input, pieces);
  });
}

}  // namespace acerlab
