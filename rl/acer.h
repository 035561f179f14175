// The ACER update (Wang et al. 2016; Weisz 2017), as docs/acer.md defines it.
#pragma once

#include "engine/acer.h"
#include "engine/adam.h"
#include "rl/actor_critic.h"

namespace acerlab::rl {

struct AcerInputs {
  const ActorCritic& model;
  const Batch& batch;
  Tensor weights;  ///< [learners, 1, size]
  Tensor average;  ///< the actor's part only
  Tensor scalars;  ///< AcerScalars [learners, 1, 1]
  Trace trace;
  TrustRegion trust_region;
};

/// Where Adam should go, and what was found on the way.
struct Descent {
  Adam::Direction direction;
  Tensor targets;      ///< Qret, [learners, rows, 1]
  Tensor trust_scale;  ///< s: one a learner, one a row for the `state` region, and absent with none
};

/// From the fused ops.
Descent descent(const AcerInputs& inputs);
/// The same from general ops and autodiff: the version to read, and to copy for a new idea.
Descent composed_descent(const AcerInputs& inputs);

}  // namespace acerlab::rl
