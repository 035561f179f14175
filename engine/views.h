// Differentiable views, which share memory unless noted. engine/tensor.h explains channels and live rows.
#pragma once

#include <vector>

#include "engine/tensor.h"

namespace acerlab {

/// Returns every `step`th of the entries [begin, end) of an axis. Slicing the ragged axis drops the live
/// counts, so the selected rows must all be live. A slice of the channels is not differentiable.
Tensor slice(const Tensor& x, Axis axis, int begin, int end, int step = 1);

/// Reverses an axis that is not ragged.
Tensor flip(const Tensor& x, Axis axis);

/// Reorders the axes, which are numbered as in NumPy. The learners stay first. Live counts move with their
/// axis.
Tensor permute(const Tensor& x, const std::vector<int>& order);
/// Swaps two axes. If one is the channels' or the learners', the view is a constant whose rows are all live.
Tensor swap_axes(const Tensor& x, Axis a, Axis b);
/// Swaps rows and columns.
Tensor transpose(const Tensor& x);

/// Keeps the row-major order, and copies only if no strides can describe it. A ragged axis must stay whole.
Tensor reshape(const Tensor& x, const Shape& shape);

/// Broadcasts axes of size 1. If x has live counts, neither its learners nor its ragged axis can be
/// broadcast.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// Returns a view with fewer live rows. The gradient is zero in the dropped rows.
Tensor narrow_rows(const Tensor& x, const Tensor& counts);

/// Returns a copy with more live rows, which are zero. If `counts` is absent, all rows become live, and rows
/// that Tensor::reducing_only excludes are zeroed too.
Tensor widen_rows(const Tensor& x, const Tensor& counts);

}  // namespace acerlab
