// ACER's fused ops (docs/acer.md). They take and give constants: `acer_cotangents` is itself the derivative
// of the losses, and the backward sweep starts from it.
#pragma once

#include <vector>

#include "engine/turns.h"
#include "kernels/acer.h"

namespace acerlab {

using kernels::AcerScalars;
using kernels::Assessment;
using kernels::Trace;

/// The current policy's view of a batch.
struct Assessed {
  Tensor pi_summary, pi_payload;  ///< as the policy heads
  Tensor turns;                   ///< Assessment [learners, rows, 1]
};

/// V, Q(a_t), π(a_t) and ρ for each turn, from the factorised heads.
Assessed assess(const ActionSpace& space, const Heads& heads, const Turns& turns);

/// [learners, rows, 1] each, of any row stride.
struct RetraceInputs {
  Tensor value;     ///< V_t
  Tensor q_taken;   ///< Q(a_t)
  Tensor pi_taken;  ///< π(a_t)
  Tensor ratio;     ///< ρ_t, not yet truncated
};

/// Qret for each row of the batch. `scalars` is AcerScalars [learners, 1, 1], here and below.
Tensor retrace(Trace trace, const Tensor& scalars, const Batch& batch, const RetraceInputs& inputs);

struct CotangentInputs {
  Heads heads;
  Heads average;  ///< the policy heads only; without them there is no trust region, and one channel
  Assessed assessed;
  Tensor targets;
  DrawKey key;  ///< only where payloads are sampled
};

/// The heads' cotangents, in the channels of kernels::AcerChannel. Those of the Q heads are one Cell a row,
/// but for the `slots` head's.
Heads acer_cotangents(const ActionSpace& space, const Tensor& scalars, const Turns& turns,
                      const CotangentInputs& inputs);

/// The trust region's s for each row of three channels, [learners, rows, 1].
Tensor trust_scale(const Tensor& scalars, const Tensor& gradient);

/// Takes each turn's logits as one row, adds s·k to their descent channel in place, and returns s.
Tensor project_logits(const Tensor& scalars, const Heads& cotangents);

}  // namespace acerlab
