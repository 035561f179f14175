// For those who write ops: how operands broadcast, and how a cotangent is folded back.
#pragma once

#include "engine/check.h"
#include "engine/tensor.h"

namespace acerlab {

/// Where a tensor lives, its shape and its live rows. Unlike the tensor, it keeps no array alive.
struct Layout {
  Device device;
  Shape shape;
  Tensor live;

  static Layout of(const Tensor& tensor) { return {tensor.device(), tensor.shape(), tensor.live()}; }
  /// New rows are all live.
  Layout with(Axis axis, int size) const {
    return {device, shape.with(axis, size), axis == kRows ? Tensor() : live};
  }

  Tensor empty(DType type = DType::of<float>()) const {
    return Tensor::empty(device, shape, type).with_live(live);
  }
  Tensor zeros() const;
};

/// The smallest layout that both repeat to. The check fails if there is none.
Layout broadcast(const Check& check, const Layout& a, const Layout& b);

/// Fails the check unless `from` repeats to exactly the shape of `to`.
void check_repeats(const Check& check, const Layout& from, const Shape& to);

/// Sums a cotangent over the axes along which an operand was repeated, and gives it the operand's live rows.
Tensor sum_to(Tensor cotangent, const Layout& operand);

/// The converse: a view of x, outside the autodiff graph, that repeats it to a layout. x keeps its channels
/// where it has more.
Tensor repeat_to(const Tensor& x, const Layout& layout);

/// A view outside the autodiff graph, with all rows live.
Tensor swap_axes(const Tensor& x, Axis a, Axis b);

}  // namespace acerlab
