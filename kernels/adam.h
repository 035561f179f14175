// Adam (Kingma and Ba 2015, as PyTorch defines it), fused with a moving average of the weights.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

/// How the learning rate falls. The last two reach 0 at `schedule_length`.
enum class Schedule : int { kInverseTime, kLinear, kCosine };

struct AdamScalars {
  static constexpr const char* kTypeName = "adam scalars";
  float learning_rate = 0.001F;
  float average_decay = 0.99F;  ///< the decay of the weights' moving average
  int steady_steps = 0;  ///< with kInverseTime, the rate falls as 1/t after this many steps; 0 disables that
  float epsilon = 1e-8F;
  double beta1 = 0.9, beta2 = 0.999;  ///< a float would lose most digits of 1 − β
  float weight_decay = 0;             ///< decoupled from the gradient, as in AdamW
  float max_norm = 0;                 ///< a longer gradient is scaled down to this norm; 0 disables that
  Schedule schedule = Schedule::kInverseTime;
  int schedule_length = 1;
  /// What that length counts.
  enum class Clock : int { kUpdates, kEpisodes, kSteps } clock = Clock::kUpdates;
};

/// Adam's state for a block of kSize weights. Each block has its own copy, so blocks need no synchronisation.
struct AdamPiece {
  static constexpr const char* kTypeName = "adam piece";
  static constexpr int kSize = 256;
  float first_correction, second_correction;  ///< the bias corrections 1 − β₁ᵗ and 1 − β₂ᵗ
  float steps;                                ///< the step count t, which saturates at 2²⁴
  int diverged;  ///< set to 1 once a weight or a moment has become infinite or NaN
};

/// Takes one Adam step on gradient + scale·correction. Each vector is [learners, 1, size] (see view.h).
struct AdamStep {
  ACERLAB_OP("adam")
  In<AdamScalars> scalars;
  In<float> gradient;
  In<float> correction, scale;  ///< optional; `scale` has one value per learner
  Out<float> weights, first_moment, second_moment;
  Out<float> average;     ///< optional: the moving average of the first `average.cols` weights
  Out<AdamPiece> pieces;  ///< [learners, pieces, 1]
  In<int> episodes;       ///< these two are needed only by a schedule that counts them
  In<std::uint64_t> steps;
  int clipped = 0;  ///< the number of learners that have a `max_norm`

  Work work(auto& meter) const {
    constexpr double kStep = 13, kAverage = 3;
    return {
        (kStep + (correction ? 2 : 0)) * meter.elements(weights) + kAverage * meter.elements(average),
        meter.bytes(gradient, correction) + 2 * meter.bytes(weights, first_moment, second_moment, average)};
  }
};

}  // namespace acerlab::kernels
