// Broadcasting helpers for implementing ops. engine/tensor.h explains the axes and live rows.
#pragma once

#include "engine/check.h"
#include "engine/tensor.h"

namespace acerlab {

/// A tensor's device, shape and live row counts. Unlike the tensor, it does not keep the data alive.
struct Layout {
  Device device;
  Shape shape;
  Tensor live;

  static Layout of(const Tensor& tensor) { return {tensor.device(), tensor.shape(), tensor.live()}; }
  /// Resizes one axis. Resizing the rows drops the live counts.
  Layout with(Axis axis, int size) const {
    return {device, shape.with(axis, size), axis == kRows ? Tensor() : live};
  }

  Tensor empty(DType type = DType::of<float>()) const {
    return Tensor::empty(device, shape, type).with_live(live);
  }
  Tensor zeros() const;
};

/// Returns the smallest layout that both broadcast to. Fails `check` if there is none.
Layout broadcast(const Check& check, const Layout& a, const Layout& b);

/// Fails `check` unless `from` broadcasts to exactly the shape `to`.
void check_repeats(const Check& check, const Layout& from, const Shape& to);

/// Sums a gradient over the axes along which `operand` was broadcast, and gives it the operand's live rows.
Tensor sum_to(Tensor cotangent, const Layout& operand);

/// Returns a non-differentiable view of x broadcast to `layout`. If x has more channels, it keeps them.
Tensor repeat_to(const Tensor& x, const Layout& layout);

/// Returns a non-differentiable view in which all rows are live.
Tensor swap_axes(const Tensor& x, Axis a, Axis b);

}  // namespace acerlab
