// Other ways to see a tensor. They share its memory, unless they say otherwise, and are differentiable.
#pragma once

#include "engine/tensor.h"

namespace acerlab {

/// The entries [begin, end) of an axis. Cutting rows drops the live counts, so all that remain must be live.
/// Channels carry cotangents, so a slice of them is outside the autodiff graph.
Tensor slice(const Tensor& x, Axis axis, int begin, int end);

/// Swaps rows and columns. Columns cannot be dead, so x must have no live counts.
Tensor transpose(const Tensor& x);

/// The same elements in row-major order; a copy if x is not contiguous. x must have no live counts.
Tensor reshape(const Tensor& x, const Shape& shape);

/// Repeats each axis of size 1. With live counts, only channels and columns can repeat.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// The same array with fewer live rows. The derivative is zero in the rows that were cut.
Tensor narrow_rows(const Tensor& x, const Tensor& counts);

/// More live rows, or all of them if `counts` is absent. The added rows hold zeros, so this copies. Without
/// counts, so do the rows that reductions left out.
Tensor widen_rows(const Tensor& x, const Tensor& counts);

}  // namespace acerlab
