// What an algorithm on the engine is given for an update, and what it gives back.
#pragma once

#include "engine/acer.h"
#include "engine/adam.h"
#include "rl/actor_critic.h"
#include "rl/hyperparameters.h"

namespace acerlab::rl {

/// The values of an update from which its diagnostics are computed. Each is optional.
struct Intermediates {
  Heads heads, average;  ///< with policy logits
  Tensor q_taken;        ///< what the critic fits to Descent::targets
  Tensor ratio;          ///< ρ, before it is truncated
};

struct UpdateInputs {
  const ActorCritic& model;
  const Batch& batch;
  Tensor weights;  ///< [learners, 1, size]
  Tensor average;  ///< a moving average of the actor's part
  Tensor scalars;  ///< AcerScalars [learners, 1, 1]
  const Settings& settings;
  const HyperparameterValues& hyperparameters;
  Intermediates& intermediates;  ///< for `diagnose`
};

/// Where the optimiser should go, and what was found on the way.
struct Descent {
  Adam::Direction direction;
  Tensor targets;      ///< the critic's, such as Qret: [learners, rows, 1]
  Tensor trust_scale;  ///< ACER's s: one a learner, one a row for the `state` region, and absent with none
};

}  // namespace acerlab::rl
