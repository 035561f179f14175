// ACER's fused ops. docs/acer.md defines the symbols, and engine/turns.h the arguments. Autodiff does not
// track them: `acer_cotangents` is itself the derivative of the losses, and starts the backward pass.
#pragma once

#include "engine/turns.h"
#include "kernels/acer.h"

namespace acerlab {

using kernels::AcerScalars;
using kernels::Assessment;
using kernels::Trace;

struct Assessed {
  Tensor pi_summary, pi_payload;  ///< probabilities, shaped like the policy heads
  Tensor turns;                   ///< Assessment [learners, rows, 1]
};

/// Computes V, Q(a_t), π(a_t) and the importance ratio ρ for each turn from the network's outputs.
Assessed assess(const ActionSpace& space, const Heads& heads, const Turns& turns);

/// Each tensor is [learners, rows, 1], with any row stride.
struct RetraceInputs {
  Tensor value;     ///< V_t
  Tensor q_taken;   ///< Q(a_t)
  Tensor pi_taken;  ///< π(a_t)
  Tensor ratio;     ///< importance ratio ρ_t, not yet truncated
};

/// Returns each row's Retrace target. Throughout this file, `scalars` is AcerScalars [learners, 1, 1].
Tensor retrace(Trace trace, const Tensor& scalars, const Batch& batch, const RetraceInputs& inputs);

struct CotangentInputs {
  Heads heads;
  Heads average;  ///< the average network's policy heads; absent if there is no trust region
  Assessed assessed;
  Tensor targets;
  DrawKey key;  ///< needed only if payloads are sampled
};

/// Returns the gradients with respect to the heads: all three of kernels::AcerChannel if `average` is given,
/// else the first. A Q head's has one (index, value) Cell per row, except that a per-slot payload Q is dense.
Heads acer_cotangents(const ActionSpace& space, const Tensor& scalars, const Turns& turns,
                      const CotangentInputs& inputs);

/// Returns the trust-region scale s, [learners, rows, 1], from the three gradients of kernels::AcerChannel.
Tensor trust_scale(const Tensor& scalars, const Tensor& gradient);

/// Applies the trust region to each turn's logits: adds s·k to the loss gradient in place, and returns s.
Tensor project_logits(const Tensor& scalars, const Heads& cotangents);

}  // namespace acerlab
