// Implements the reductions and softmaxes of engine/ops.h.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/primitives.h"
#include "engine/tracer.h"
#include "engine/views.h"

namespace acerlab {
namespace {

Tensor reduce(Function reduction, const Tensor& x, Axis axis) {
  const Layout input = Layout::of(x);
  const Tensor flags = input.is_ragged_along(axis) ? reduced_flags(x) : Tensor();
  const Tensor out = input.with(axis, 1).empty(x.type());
  run_primitive({reduction, axis}, {x, flags ? Operand(flags) : 1.0}, out, x.live());
  return out;
}

/// Returns those of the axes that hold more than one entry or are ragged, in the order in which to reduce
/// them.
std::vector<Axis> checked_axes(const char* op, const Tensor& x, const Axes& axes) {
  const Check check = Check(op, x).holds("x", x, x.holds_integers() ? x.type() : DType::of<float>());
  for (const Axis axis : axes.all) {
    if (axis == kChannels || axis == kLearners)
      check.fail(fmt::format("it runs over rows, columns and the axes between, not the {} of {}",
                             axis == kChannels ? "channels" : "learners", x.shape().text()));
    if (std::ranges::count(axes.all, axis) > 1)
      check.fail(fmt::format("an axis of {} is named twice", x.shape().text()));
  }
  std::vector<Axis> needed;
  std::ranges::copy_if(in_reducing_order(x), std::back_inserter(needed), [&](Axis axis) {
    return std::ranges::count(axes.all, axis) > 0 &&
           (x.shape()[axis] > 1 || Layout::of(x).is_ragged_along(axis));
  });
  return needed;
}

/// Numbers the axes for a tracer. It leaves out those that x does not have.
std::vector<int> numbers_of(const Tensor& x, const Axes& axes) {
  std::vector<int> numbers;
  for (const Axis axis : axes.all) {
    if (axis <= kLearners || -from_the_end(axis) < x.shape().rank()) numbers.push_back(from_the_end(axis));
  }
  return numbers;
}

Tensor over_all(Tensor (*reduction)(const Tensor&, const Axes&), const Tensor& x) {
  const Tensor y = reduction(x, std::vector(kInnerAxes.begin(), kInnerAxes.end()));
  return y.shape().rank() == 3 ? y : reshape(y, y.shape().with_rank(3));
}

/// The steps that the two softmaxes share.
struct Softmax {
  Softmax(const char* op, const Tensor& logits, const Tensor& mask, Axis axis) {
    checked_axes(op, logits, axis);
    Tensor allowed = stop_gradient(to_float(logits));
    if (mask) {
      const Check check = Check(op, logits).holds("the mask", to_float(mask));
      broadcast(check, Layout::of(logits), Layout::of(mask));
      allowed = where(mask, allowed, -HUGE_VALF);
    }
    shifted = allowed - max(allowed, axis);
    weights = exp(shifted);
    total = sum(weights, axis);
  }

  Tensor shifted, weights, total;
};

/// A softmax along the ragged axis gives no gradient to the rows that its sums skip.
Tensor in_summed_rows(const Tensor& gradient, Axis axis) {
  return Layout::of(gradient).is_ragged_along(axis) ? without_skipped_rows(gradient) : gradient;
}

}  // namespace

Tensor sum_along(const Tensor& x, Axis axis) {
  return attach_general("sum", reduce(Function::kSum, x, axis), {x},
                        [axis, input = Layout::of(x)](const Pullback& pull, int) {
                          return in_summed_rows(repeat_to(pull.cotangent(), input), axis);
                        });
}

Tensor sum(const Tensor& x, const Axes& axes) {
  ACERLAB_TRACE("sum", {x}, numbers_of(x, axes));
  const std::vector<Axis> needed = checked_axes("sum", x, axes);
  Tensor total = needed.empty() ? copy(x) : x;
  for (const Axis axis : needed) total = sum_along(total, axis);
  return total;
}

Tensor mean(const Tensor& x, const Axes& axes) {
  double count = 1;
  Tensor live_count;
  for (const Axis axis : checked_axes("mean", x, axes)) {
    if (Layout::of(x).is_ragged_along(axis)) {
      const Layout rows{x.device(), Shape::of({x.learners()}).with(axis, x.shape()[axis]), x.live()};
      live_count = sum_along(compute(Function::kIdentity, {1.0}, rows.empty()), axis);
    } else {
      count *= x.shape()[axis];
    }
  }
  const Tensor total = sum(to_float(x), axes);
  return !live_count ? total / count : total / (count == 1 ? live_count : live_count * count);
}

Tensor max(const Tensor& x, const Axes& axes) {
  ACERLAB_TRACE("max", {x}, numbers_of(x, axes));
  const std::vector<Axis> needed = checked_axes("max", x, axes);
  if (needed.empty()) return copy(x);
  Tensor y = x;
  for (const Axis axis : needed) y = reduce(Function::kMax, y, axis);
  return attach_general("max", y, {x}, [=](const Pullback& pull, int) {
    const Tensor ties = y.live() ? equal(x, y) : without_skipped_rows(equal(x, y));
    return ties * (pull.cotangent() / sum(ties, needed));
  });
}

Tensor min(const Tensor& x, const Axes& axes) {
  checked_axes("min", x, axes);
  // The lowest integer has no negative, but subtracting from −1 reverses the order of them all.
  return x.holds_integers() ? -1 - max(-1 - x, axes) : -max(-x, axes);
}

Tensor logsumexp(const Tensor& x, const Axes& axes) {
  checked_axes("logsumexp", x, axes);
  const Tensor peak = max(stop_gradient(to_float(x)), axes);
  const Tensor shift = where(abs(peak) < HUGE_VALF, peak, 0);
  return log(sum(exp(x - shift), axes)) + shift;
}

Tensor sum(const Tensor& x) { return over_all(sum, x); }
Tensor mean(const Tensor& x) { return over_all(mean, x); }
Tensor max(const Tensor& x) { return over_all(max, x); }
Tensor min(const Tensor& x) { return over_all(min, x); }
Tensor logsumexp(const Tensor& x) { return over_all(logsumexp, x); }

Tensor argmax(const Tensor& x, Axis axis) {
  checked_axes("argmax", x, axis);
  const int size = x.shape()[axis];
  const Tensor values = stop_gradient(x);
  const Tensor is_best = where(equal(values, values), equal(values, max(values, axis)), 1);
  Tensor positions = reshape(arange(x.device(), size), Shape::of({1}).with(axis, size));
  // Floats are faster, and are exact up to 2^24.
  if (size <= 1 << 24) positions = to_float(positions);
  return to_integer(min(where(is_best, positions, size), axis));
}

Tensor log_softmax(const Tensor& logits, const Tensor& mask, Axis axis) {
  ACERLAB_TRACE("log_softmax", {logits, mask ? Operand(mask) : 1}, {from_the_end(axis)});
  constexpr float kMasked = -1e30F;
  const Softmax parts("log_softmax", logits, mask, axis);
  const Tensor logs = parts.shifted - log(parts.total);
  const Tensor y = mask ? where(mask, logs, kMasked) : logs;
  return attach_general("log_softmax", y, {logits},
                        [=, input = Layout::of(logits)](const Pullback& pull, int) {
                          const Tensor g = mask ? where(mask, pull.cotangent(), 0) : pull.cotangent();
                          return sum_to(in_summed_rows(g - exp(pull.linked(y)) * sum(g, axis), axis), input);
                        });
}

Tensor softmax(const Tensor& logits, const Tensor& mask, Axis axis) {
  ACERLAB_TRACE("softmax", {logits, mask ? Operand(mask) : 1}, {from_the_end(axis)});
  const Softmax parts("softmax", logits, mask, axis);
  const Tensor shares = parts.weights / parts.total;
  const Tensor y = mask ? where(mask, shares, 0) : shares;
  return attach_general("softmax", y, {logits}, [=, input = Layout::of(logits)](const Pullback& pull, int) {
    const Tensor g = mask ? where(mask, pull.cotangent(), 0) : pull.cotangent();
    const Tensor pi = pull.linked(y);
    return sum_to(in_summed_rows(pi * (g - sum(g * pi, axis)), axis), input);
  });
}

}  // namespace acerlab
