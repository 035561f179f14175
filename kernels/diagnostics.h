// What an update found, added up on the device until a snapshot reads it.
#pragma once

#include "kernels/acer.h"

namespace acerlab::kernels {

/// The columns of the sums. One that an algorithm has nothing for becomes NaN.
enum DiagnosticSum : int {
  kUpdates,
  kTrustSteps,  ///< the times that the trust region could have stepped back
  kTrustBites,  ///< those that it did
  // The rest are over the sampled updates.
  kSampledUpdates,
  kSquaredNorms,  ///< of the direction that the optimiser was given
  kSampledTurns,
  kSquaredErrors,
  kEntropies,
  kDivergences,
  kTruncatedRatios,
  kDiagnosticSums,
};

/// Each row of `sums` takes its share of the turns and of the weights, so none waits for another. All but
/// `turns`, `gradient` and `sums` are optional.
struct AddDiagnostics {
  ACERLAB_OP("diagnostics")
  static constexpr int kShares = 32;
  static constexpr int kSampleEvery = 16;  ///< updates, from the first

  ActionSpace space;
  In<AcerScalars> scalars;
  HeadViews<const float> heads, average;  ///< only the policy heads are read
  In<float> mask;
  In<Turn> turns;
  In<float> q_taken, targets, ratio;      ///< [learners, rows, 1]
  In<float> trust_scale;                  ///< one a learner, or one a turn
  In<float> gradient, correction, scale;  ///< as in AdamStep
  Out<float> sums;                        ///< [learners, kShares, kDiagnosticSums]

  /// A sampled update's, spread over all.
  Work work(auto& meter) const {
    const double logits = meter.elements(heads.policy) + meter.elements(heads.payload_policy);
    const double bytes = meter.bytes(heads.policy, heads.payload_policy, average.policy,
                                     average.payload_policy, turns, gradient, correction);
    return {(4 * kSoftmaxFlops * logits + 4 * meter.elements(gradient)) / kSampleEvery, bytes / kSampleEvery};
  }
};

}  // namespace acerlab::kernels
