// Training statistics, accumulated on the device until the host reads them. docs/acer.md defines them.
#pragma once

#include "kernels/acer.h"

namespace acerlab::kernels {

/// The columns of AddDiagnostics::sums. A statistic that does not apply to the algorithm becomes NaN.
enum DiagnosticSum : int {
  kUpdates,
  kTrustChecks,  ///< how often the trust region was checked
  kTrustActive,  ///< how often it changed the gradient
  // The remaining columns cover only the sampled updates (see kSampleEvery).
  kSampledUpdates,
  kSquaredNorms,  ///< of the gradient passed to the optimiser
  kSampledTurns,
  kSquaredErrors,
  kEntropies,
  kDivergences,
  kTruncatedRatios,
  kDiagnosticSums,
};

/// Adds one update's statistics to `sums`. Each row of `sums` covers its own share of the turns and weights,
/// so no atomics are needed. All inputs but `turns` and `gradient` are optional.
struct AddDiagnostics {
  ACERLAB_OP("diagnostics")
  static constexpr int kShares = 32;
  static constexpr int kSampleEvery = 16;  ///< costly statistics are sampled every this many updates

  ActionSpace space;
  In<AcerScalars> scalars;
  HeadViews<const float> heads, average;  ///< only the policy heads are read
  In<float> mask;
  In<Turn> turns;
  In<float> q_taken, targets, ratio;      ///< [learners, rows, 1]
  In<float> trust_scale;                  ///< one value per learner, or one per turn
  In<float> gradient, correction, scale;  ///< as in AdamStep
  Out<float> sums;                        ///< [learners, kShares, kDiagnosticSums]

  /// Returns the work of a sampled update, averaged over all updates.
  Work work(auto& meter) const {
    const double logits = meter.elements(heads.policy) + meter.elements(heads.payload_policy);
    const double bytes = meter.bytes(heads.policy, heads.payload_policy, average.policy,
                                     average.payload_policy, turns, gradient, correction);
    return {(4 * kSoftmaxFlops * logits + 4 * meter.elements(gradient)) / kSampleEvery, bytes / kSampleEvery};
  }
};

}  // namespace acerlab::kernels
