// The general ops, from which any loss can be composed. engine/tensor.h explains the axes. Each op
// - takes f32 tensors of any strides, and broadcasts axes of size 1;
// - touches only live rows, and passes their counts on. Operands that have counts must share them;
// - only launches kernels, so it can be recorded (engine/recording.h);
// - is differentiable in its f32 tensors, unless its comment says otherwise.
#pragma once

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

// Elementwise ops.

/// A tensor or a scalar. A recording freezes the scalar's value.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor): so that formulas read as they do on paper
  Operand(Tensor values) : tensor(std::move(values)), is_number(false) {}
  Operand(float value) : number(value) {}
  // NOLINTEND(google-explicit-constructor)

  Tensor tensor;
  float number = 0;
  bool is_number = true;
};

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator-(const Tensor& x);
/// `minimum` and `maximum` propagate NaN. In a tie the gradient goes to `a`.
Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);

/// Comparisons return 1 or 0, and are constants to autodiff.
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor equal(const Operand& a, const Operand& b);
/// Returns `yes` where the condition is nonzero, and `no` elsewhere. The value not chosen may be NaN.
Tensor where(const Tensor& condition, const Operand& yes, const Operand& no);

Tensor relu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor square(const Tensor& x);
/// Follows std::pow. Where x is 0, the exponent's gradient is 0, and so is x's if the exponent is also 0.
Tensor pow(const Operand& x, const Operand& exponent);

// Ops along a row.

/// Normalises over the columns whose mask is 1. Masked columns get zero gradient and the result −1e30. That
/// is finite, so the probability and its product with the logarithm are exactly 0.
Tensor log_softmax(const Tensor& logits, const Tensor& mask = {});
/// Selects columns of x by each row's indices, which are i32 or u64. An index out of range gives NaN.
Tensor gather(const Tensor& x, const Tensor& indices);
/// Returns rows of `width` columns. An index out of range gives a row of NaN.
Tensor one_hot(const Tensor& indices, int width);
/// Concatenates along the columns.
Tensor concat(const std::vector<Tensor>& parts);

// Reductions run over kCols, over the live kRows, or over both if no axis is given. Reduced axes keep size 1.
// With no live rows the sum is 0, the mean NaN and the max −∞. Sums are compensated, so their error does not
// grow with their length.

Tensor sum(const Tensor& x, Axis axis);
Tensor mean(const Tensor& x, Axis axis);
/// Propagates NaN. Entries that tie share the gradient equally.
Tensor max(const Tensor& x, Axis axis);
Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
Tensor max(const Tensor& x);

// Matrices.

/// Returns a·b for each channel and learner, with the live rows of a. Dead rows of b count as zeros.
Tensor matmul(const Tensor& a, const Tensor& b);
/// The result is a constant to autodiff.
Tensor to_dense(const SparseRows& matrix);

}  // namespace acerlab
