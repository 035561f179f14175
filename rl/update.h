// The inputs and outputs of a network-based algorithm's update. docs/acer.md defines the ACER terms, and
// engine/tensor.h the learner axis.
#pragma once

#include "engine/acer.h"
#include "engine/adam.h"
#include "rl/actor_critic.h"
#include "rl/hyperparameters.h"

namespace acerlab::rl {

/// The values of an update from which its diagnostics are computed. Each is optional.
struct Intermediates {
  Heads heads, average;  ///< outputs of the current and the average network
  Tensor q_taken;        ///< the critic's predictions of Descent::targets
  Tensor ratio;          ///< importance ratio ρ, before truncation
};

struct UpdateInputs {
  const ActorCritic& model;
  const Batch& batch;
  Tensor weights;  ///< [learners, 1, size]
  Tensor average;  ///< a moving average of the actor's weights
  Tensor scalars;  ///< AcerScalars [learners, 1, 1]
  const Settings& settings;
  const HyperparameterValues& hyperparameters;
  Intermediates& intermediates;  ///< written by `diagnose` (rl/diagnostics.h)
};

/// The direction for the optimiser, and by-products of computing it.
struct Descent {
  Adam::Direction direction;
  Tensor targets;      ///< the critic's regression targets, [learners, rows, 1]
  Tensor trust_scale;  ///< ACER's trust-region scale s, per learner or per row; absent without a trust region
  Tensor learned;      ///< the gradient of HyperparameterValues::learned, if the algorithm has any
  NamedTensors reports;  ///< more diagnostics, each [learners, 1, 1]; every update must give the same names
  Tensor states;         ///< of a network with memory after each turn; rl::Learner fills this in
};

}  // namespace acerlab::rl
