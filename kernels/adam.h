// Adam (Kingma and Ba 2015, as PyTorch defines it), fused with a moving average of the weights.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

struct AdamScalars {
  static constexpr const char* kTypeName = "adam scalars";
  float learning_rate = 0.001F;
  float average_decay = 0.99F;  ///< β
  int steady_steps = 0;         ///< after so many steps the rate falls as 1/t; with 0 it never does
};

/// The state of one piece of the weights. Each piece keeps its own, so none waits for another.
struct AdamPiece {
  static constexpr const char* kTypeName = "adam piece";
  static constexpr int kSize = 256;
  float first_mass, second_mass;  ///< 1 − β₁ᵗ and 1 − β₂ᵗ: what the moments of a constant 1 have reached
  float steps;                    ///< t, which stops at 2²⁴
  int diverged;                   ///< 1 from the first step that made a weight or a moment infinite or NaN
};

/// One step down gradient + scale·correction. The vectors are [learners, 1, size].
struct AdamStep {
  ACERLAB_OP("adam")
  In<AdamScalars> scalars;
  In<float> gradient;
  In<float> correction, scale;  ///< optional; the scale is one number a learner
  Out<float> weights, first_moment, second_moment;
  Out<float> average;     ///< optional; it follows as many leading weights as it has
  Out<AdamPiece> pieces;  ///< [learners, pieces, 1]

  Work work(auto& meter) const {
    constexpr double kStep = 13, kAverage = 3;
    return {
        (kStep + (correction ? 2 : 0)) * meter.elements(weights) + kAverage * meter.elements(average),
        meter.bytes(gradient, correction) + 2 * meter.bytes(weights, first_moment, second_moment, average)};
  }
};

}  // namespace acerlab::kernels
