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
  bool is_ragged_along(Axis axis) const { return live && live.counted_axis() == axis; }
  /// Resizes one axis. Resizing the ragged one drops the live counts.
  Layout with(Axis axis, int size) const {
    return {device, shape.with(axis, size), is_ragged_along(axis) ? Tensor() : live};
  }

  Tensor empty(DType type = DType::of<float>()) const {
    return Tensor::empty(device, shape, type).with_live(live);
  }
  Tensor zeros(DType type = DType::of<float>()) const;
};

/// Returns whether both are the same live counts along the same axis, or both are absent.
bool are_the_same_counts(const Tensor& a, const Tensor& b);

/// Returns the smallest layout that both broadcast to. Fails `check` if there is none.
Layout broadcast(const Check& check, const Layout& a, const Layout& b);

/// Fails `check` unless `from` broadcasts to exactly the shape `to`.
void check_repeats(const Check& check, const Layout& from, const Shape& to);

/// Returns a view of x broadcast to `layout`. If x has more channels, it keeps them.
Tensor repeat_to(const Tensor& x, const Layout& layout);

/// The transpose of `repeat_to`. It sums a gradient over the axes along which `operand` was broadcast, and
/// gives it the operand's live rows.
Tensor sum_to(Tensor cotangent, const Layout& operand);

/// Returns the flags of Tensor::reducing_only, laid along x's ragged axis, or an absent tensor if it has
/// none.
Tensor reduced_flags(const Tensor& x);
/// Zeroes the rows that reductions skip.
Tensor without_skipped_rows(const Tensor& x);

/// Returns the inner axes in the order in which reductions take them. The middle ones come first, since those
/// can fuse with the op before.
std::array<Axis, kInnerAxes.size()> in_reducing_order(const Tensor& x);
/// Sums over any one axis, the learners' too, and checks nothing.
Tensor sum_along(const Tensor& x, Axis axis);

}  // namespace acerlab
