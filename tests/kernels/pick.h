// The sampler of kernels/rows/acting-inl.h by itself, so that a test can choose its draw.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

struct Pick {
  ACERLAB_OP("pick")
  In<float> weights;
  float draw;
  Out<int> picked;
};

}  // namespace acerlab::kernels
