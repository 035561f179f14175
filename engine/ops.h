// The general ops, from which any loss can be composed. Each of them
// - takes f32 tensors of any strides, and repeats axes of size 1 to match the other operands;
// - reads and writes live rows only, and passes the counts on. Operands that have counts must share them;
// - only launches kernels, so it can be recorded;
// - is differentiable in its f32 tensors, unless it says otherwise.
#pragma once

#include <utility>
#include <vector>

#include "engine/tensor.h"

namespace acerlab {

// Memory. The first two write in place. No gradient flows through them, and one that needs the old values is
// refused.

/// Copies the rows that are live in both, for any element type. The two must not overlap.
void copy_into(const Tensor& to, const Tensor& from);
void fill(const Tensor& tensor, float value);
Tensor zeros(Device device, const Shape& shape);
/// Row-major without gaps, in new memory. Any element type.
Tensor copy(const Tensor& x);
/// x itself if it is row-major without gaps, and otherwise a copy.
Tensor contiguous(const Tensor& x);

// Element by element.

/// A tensor, or one number for every element. A recording freezes the number.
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
/// These keep NaN. In a tie the gradient goes to `a`.
Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);

/// Comparisons give 1 or 0, and are constants to autodiff.
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor equal(const Operand& a, const Operand& b);
/// `yes` where the condition is not 0, and `no` elsewhere. The value not chosen may be NaN.
Tensor where(const Tensor& condition, const Operand& yes, const Operand& no);

Tensor relu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor square(const Tensor& x);
/// As std::pow. Where x is 0, the gradient for the exponent is 0, and so is that for x if the exponent is 0.
Tensor pow(const Operand& x, const Operand& exponent);

// Along a row.

/// Over the columns whose mask is 1. Where it is 0 the gradient is zero and the result is −1e30, whatever
/// the logit. That is finite, so the probability and its product with the logarithm are exactly 0.
Tensor log_softmax(const Tensor& logits, const Tensor& mask = {});
/// The columns of x that each row's indices name. They are i32 or u64, and one out of range gives NaN.
Tensor gather(const Tensor& x, const Tensor& indices);
/// Rows of `width` that are 1 at their index and 0 elsewhere, or all NaN if it is out of range.
Tensor one_hot(const Tensor& indices, int width);
/// The parts' columns, side by side.
Tensor concat(const std::vector<Tensor>& parts);

// Reductions: over kCols, over the live kRows, or with no axis over both. The axes remain, with size 1.
// Over no rows the sum is 0, the mean NaN and the max −∞. Sums are compensated, so their error does not grow
// with their length.

Tensor sum(const Tensor& x, Axis axis);
Tensor mean(const Tensor& x, Axis axis);
/// Keeps NaN. Entries that tie share the gradient.
Tensor max(const Tensor& x, Axis axis);
Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
Tensor max(const Tensor& x);

// Matrices.

/// a·b for each channel and learner, with the live rows of a. Dead rows of b count as zeros.
Tensor matmul(const Tensor& a, const Tensor& b);
/// A constant to autodiff.
Tensor to_dense(const SparseRows& matrix);

}  // namespace acerlab
