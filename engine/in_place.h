// In-place writes that keep the autodiff graph consistent. They implement Python's `assign` and `+=`.
#pragma once

#include "engine/ops.h"

namespace acerlab {

/// Overwrites `to` with `from`, which is broadcast and may overlap it. Assignment has no derivative, so
/// `backward` throws if it needs one. A gradient, or a variable's own value, is stored as a constant.
void assign(const Tensor& to, const Operand& from);

/// Computes x = op(x, operand) in place, and returns the handle that replaces x. A variable stays a variable,
/// and any other tensor becomes the differentiable result of the op.
Tensor update(const Tensor& x, Tensor (*op)(const Operand&, const Operand&), const Operand& operand);

}  // namespace acerlab
