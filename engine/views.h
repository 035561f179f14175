// Differentiable views, which share memory unless noted. engine/tensor.h explains channels and live rows.
#pragma once

#include "engine/tensor.h"

namespace acerlab {

/// Returns the entries [begin, end) of an axis. Slicing rows drops the live counts, so the selected rows must
/// all be live. A slice of the channels is not differentiable.
Tensor slice(const Tensor& x, Axis axis, int begin, int end);

/// Swaps rows and columns. x must have no live counts, since columns cannot be dead.
Tensor transpose(const Tensor& x);

/// Keeps the row-major order, and copies if x is not contiguous. x must have no live counts.
Tensor reshape(const Tensor& x, const Shape& shape);

/// Broadcasts axes of size 1. If x has live counts, only channels and columns can be broadcast.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// Returns a view with fewer live rows. The gradient is zero in the dropped rows.
Tensor narrow_rows(const Tensor& x, const Tensor& counts);

/// Returns a copy with more live rows, which are zero. If `counts` is absent, all rows become live, and rows
/// that Tensor::reducing_only excludes are zeroed too.
Tensor widen_rows(const Tensor& x, const Tensor& counts);

}  // namespace acerlab
