#include "tests/kernels/pick.h"

#include "kernels/acting.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/kernels/pick.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/acting-inl.h"

ACERLAB_LANES_BEGIN

void pick_one(const Pick& op) { op.picked(0) = pick(op.weights.data, op.weights.cols, op.draw, -1); }

ACERLAB_LANES_END

ACERLAB_ON_CPU(Pick, pick_one)
