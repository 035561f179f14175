// The general ops, from which any loss can be composed. engine/tensor.h explains the axes. Each op
// - takes f32 tensors of any rank and strides, and converts i32 ones unless its comment says that it keeps
// them;
// - broadcasts as NumPy does, except that the learners' axis is always aligned with itself;
// - touches only live rows, and passes their counts on. Operands that have counts must share them;
// - only launches kernels, so it can be recorded (engine/recording.h);
// - is differentiable any number of times in its f32 tensors, unless its comment says otherwise.
#pragma once

#include <concepts>
#include <utility>
#include <vector>

#include "engine/tensor.h"

namespace acerlab {

// `copy_into` and `fill` write in place and have no derivative. `backward` throws if it needs the old values.

/// Copies the rows that are live in both tensors, for any element type. The tensors must not overlap.
void copy_into(const Tensor& to, const Tensor& from);
void fill(const Tensor& tensor, float value);
Tensor zeros(Device device, const Shape& shape);
/// Returns a contiguous row-major copy, for any element type.
Tensor copy(const Tensor& x);
/// Returns x itself if it is contiguous and row-major, and otherwise a copy.
Tensor contiguous(const Tensor& x);

/// Returns 0, 1, … as i32 [1, 1, count].
Tensor arange(Device device, int count);
/// Converts i32 or u64. An f32 tensor is returned as it is.
Tensor to_float(const Tensor& x);
/// Rounds f32 towards zero. NaN and values out of range give the lowest i32. An i32 tensor is returned as it
/// is.
Tensor to_integer(const Tensor& x);

// Elementwise ops.

/// A tensor or a scalar. A recording freezes the scalar's value.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor): so that formulas read as they do on paper
  Operand(Tensor values) : tensor(std::move(values)), is_number(false) {}
  Operand(double value) : number(value) {}
  template <std::integral T>
  Operand(T value) : number(static_cast<double>(value)), is_whole(true) {}
  // NOLINTEND(google-explicit-constructor)

  Tensor tensor;
  double number = 0;
  bool is_number = true, is_whole = false;
};

// These keep integers if all their operands are integers, which wrap around on overflow.
Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator-(const Tensor& x);
/// The gradient at 0 is 0.
Tensor abs(const Tensor& x);
/// `minimum` and `maximum` propagate NaN. In a tie the gradient goes to `a`.
Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);
/// Returns `yes` where the condition is nonzero, and `no` elsewhere. The value not chosen may be NaN.
Tensor where(const Tensor& condition, const Operand& yes, const Operand& no);

/// These two take only integers. The quotient is rounded down, and a divisor of 0 gives 0, as in NumPy.
Tensor floor_divide(const Operand& a, const Operand& b);
Tensor remainder(const Operand& a, const Operand& b);

/// Comparisons return 1 or 0 as f32, and are constants to autodiff. They compare integers exactly.
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor equal(const Operand& a, const Operand& b);

Tensor operator/(const Operand& a, const Operand& b);
Tensor relu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor square(const Tensor& x);
/// Follows std::pow. Where x is 0, the exponent's gradient is 0, and so is x's if the exponent is also 0.
Tensor pow(const Operand& x, const Operand& exponent);

// Reductions run over any axes but the channels and the learners, and along a ragged one over its live
// entries. Reduced axes keep size 1. With no axis they reduce each learner to one number, [learners, 1, 1].
// With no live entries the sum is 0, the mean NaN and the max −∞. Sums are compensated, so their error does
// not grow with their length. `sum`, `max` and `min` keep integers.

/// One axis or several.
struct Axes {
  // NOLINTBEGIN(google-explicit-constructor): so that a call can name one axis or a list
  Axes(Axis axis) : all{axis} {}
  Axes(std::initializer_list<Axis> axes) : all(axes) {}
  Axes(std::vector<Axis> axes) : all(std::move(axes)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<Axis> all;
};

Tensor sum(const Tensor& x, const Axes& axes);
Tensor mean(const Tensor& x, const Axes& axes);
/// `max` and `min` propagate NaN. Entries that tie share the gradient equally.
Tensor max(const Tensor& x, const Axes& axes);
Tensor min(const Tensor& x, const Axes& axes);
Tensor logsumexp(const Tensor& x, const Axes& axes);
Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
Tensor max(const Tensor& x);
Tensor min(const Tensor& x);
Tensor logsumexp(const Tensor& x);
/// Returns the i32 index of the first largest entry, or of the first NaN.
Tensor argmax(const Tensor& x, Axis axis);

/// Normalises over the entries whose mask is 1. Masked entries get zero gradient and the result −1e30. That
/// is finite, so the probability and its product with the logarithm are exactly 0.
Tensor log_softmax(const Tensor& logits, const Tensor& mask = {}, Axis axis = kCols);
Tensor softmax(const Tensor& logits, const Tensor& mask = {}, Axis axis = kCols);

// Ops that move entries along an axis. Indices are i32 or u64.

/// Selects entries of x along an axis that is not ragged, and keeps integers. The other axes broadcast. An
/// index out of range gives NaN, or the lowest i32.
Tensor gather(const Tensor& x, const Tensor& indices, Axis axis = kCols);
/// The transpose of `gather`: entry j of the `size` along the axis sums the values whose index is j, in their
/// order. An index out of range makes all `size` of them NaN.
Tensor scatter_add(const Operand& values, const Tensor& indices, int size, Axis axis = kCols);
/// Returns rows of `width` columns, which count the indices in each row.
Tensor one_hot(const Tensor& indices, int width);
/// Joins the parts along an axis that is not ragged, and keeps integers. The other axes broadcast.
Tensor concat(const std::vector<Tensor>& parts, Axis axis = kCols);
/// Returns h, where h[i] = a[i]·h[i − 1] + b[i] along an axis that is not ragged, and h[0] = b[0].
Tensor linear_scan(const Tensor& a, const Tensor& b, Axis axis);
/// Slides a window over the axes before the last, which holds the features. For example, a window of {3, 3}
/// turns [learners, batch, 10, 10, 4] into [learners, batch, 8, 8, 36], which a matmul then convolves. The
/// last axis of the result runs over the window in row-major order, and within that over the features.
Tensor unfold(const Tensor& x, const std::vector<int>& window, const std::vector<int>& steps);

// Random numbers.

/// A draw depends only on its address and on the entry's position, so it is the same on every device, and
/// whatever the other learners are. Use each combination of counter and stream once.
struct RandomAddress {
  Tensor seeds;  ///< i32 or u64 [learners, 1, 1]
  Tensor
      counter;  ///< i32, one number or one for each learner. Advance it in place to draw anew in each replay.
  int stream = 0;  ///< below 2^23
};
/// Returns numbers in [0, 1), with the shape and live counts of `like`.
Tensor uniform(const Tensor& like, const RandomAddress& address);
/// Does the same for the standard normal distribution.
Tensor normal(const Tensor& like, const RandomAddress& address);

// Matrices.

/// Multiplies the matrices in the last two axes, and broadcasts the others. Dead entries of the axis that is
/// summed over count as zeros.
Tensor matmul(const Tensor& a, const Tensor& b);
/// The result is a constant to autodiff.
Tensor to_dense(const SparseRows& matrix);

}  // namespace acerlab
