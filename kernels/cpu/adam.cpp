#include "kernels/adam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/adam.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/adam-inl.h"

ACERLAB_LANES_BEGIN

HWY_INLINE void adam_step(const AdamStep& op) {
  for (int learner = 0; learner < op.pieces.learners; ++learner) {
    const float factor = op.clipped > 0 ? clipping_factor(op, learner, squared_norm(op, learner, 0, 1)) : 1;
    for (int index = 0; index < op.pieces.rows; ++index) step_piece(op, learner, index, factor);
  }
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(AdamStep, adam_step)
