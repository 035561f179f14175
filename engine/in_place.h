// In-place writes that keep autodiff's record right. Python's `assign` and `+=` are these.
#pragma once

#include "engine/ops.h"

namespace acerlab {

/// Overwrites `to` with values that repeat to its shape, and may overlap it. No gradient flows through this,
/// so one that should have is refused. A gradient, or a copy of a variable itself, is stored as a constant.
void assign(const Tensor& to, const Operand& from);

/// Computes x = op(x, operand) in place, and returns the handle that takes the place of x. A variable stays a
/// variable, and any other tensor becomes the differentiable result of the op.
Tensor update(const Tensor& x, Tensor (*op)(const Operand&, const Operand&), const Operand& operand);

}  // namespace acerlab
