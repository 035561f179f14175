// The ops of the ACER update. docs/acer.md defines the notation, and docs/glossary.md the terms. Subscripts s
// and p mark the summary action and its payload; no op builds a table of all their combinations.
#pragma once

#include "kernels/random.h"
#include "kernels/turn.h"

namespace acerlab::kernels {

enum class Trace : int { kRetrace, kImportance, kTreeBackup, kQLambda };
enum class TrustRegion : int { kParameter, kState, kOff };

/// The hyperparameters that may differ between learners. The defaults are from Weisz's thesis (2017).
struct AcerScalars {
  static constexpr const char* kTypeName = "acer scalars";
  float discount = 0.99F;  ///< γ
  float trace_lambda = 1;  ///< λ
  float truncation = 5;    ///< c
  float trust_delta = 1;   ///< δ
  float entropy_weight = 0.01F;
  float critic_weight = 0.5F;
  float reward_scale = 0.05F;
};

/// The current policy's evaluation of one stored turn.
struct Assessment {
  static constexpr const char* kTypeName = "assessment";
  float value;            ///< V = Σ π(a)·Q(a)
  float q_taken;          ///< Q(a_t)
  float pi_taken;         ///< π(a_t)
  float ratio;            ///< ρ = π(a_t) / μ(a_t)
  float payload_mass;     ///< m, the probability of an action with a payload
  float payload_entropy;  ///< the entropy of π_p alone
  float payload_peak;     ///< the largest π_p
  /// Σ π·logit for each head. The entropy's gradient needs logit − mean_logit, which is log π + entropy.
  float mean_logit, payload_mean_logit;
};

/// The FLOPs per column of a sum weighted by π.
inline constexpr double kWeightedSumFlops = 2;

/// Computes each turn's Assessment from the factorised heads, where π = π_s·π_p and Q = Q_s + Q_p.
struct AssessTurns {
  ACERLAB_OP("assess_turns")
  ActionSpace space;
  HeadViews<const float> heads;
  TurnViews<const float> batch;
  Out<float> pi_summary;  ///< π_s, shaped like `heads.policy`
  Out<float> pi_payload;  ///< π_p per payload, or per slot for the `slots` head
  Out<Assessment> assessments;

  Work work(auto& meter) const {
    return {(kSoftmaxFlops + 3 * kWeightedSumFlops) * meter.elements(pi_summary) +
                (kSoftmaxFlops + 2 * kWeightedSumFlops) * meter.elements(pi_payload),
            heads.bytes(meter) + meter.bytes(batch.mask, batch.turns, pi_summary, pi_payload, assessments)};
  }
};

/// Computes Retrace targets (Munos et al. 2016), or those of another `trace`, for segments of any length.
struct RetraceTargets {
  ACERLAB_OP("retrace")
  Trace trace;
  In<AcerScalars> scalars;
  In<Segment> segments;
  In<int> order;  ///< optional: maps a turn's index in `segments` to its row
  // Each of these has the shape [learners, rows, 1].
  In<float> reward, acted, value, q_taken, pi_taken, ratio;
  Out<float> targets;

  Work work(auto& meter) const {
    constexpr double kFlops = 9, kColumns = 7;
    return {kFlops * meter.rows(targets),
            kColumns * sizeof(float) * meter.rows(targets) + meter.bytes(segments, order)};
  }
};

/// The three losses whose gradients share one backward pass, each in its own channel of the tensors.
enum AcerChannel : int {
  kDescent,     ///< critic_weight·(squared error) − entropy_weight·(entropy) − J
  kObjective,   ///< the policy objective J, whose gradient is g
  kDivergence,  ///< KL(average policy ‖ π), whose gradient is k
  kAcerChannels,
};

/// Computes the cotangents (loss gradients) at the network's heads, for the truncated policy gradient with
/// bias correction, the entropy and the critic's loss. Policy heads get all three channels if `average` is
/// given. The critic's loss reaches only Q(a_t), so a Q head gets one Cell per row. The exception is the
/// `slots` head, which gets a dense row because all its outputs contribute to Q(a_t).
struct AcerCotangents {
  ACERLAB_OP("acer_cotangents")
  ActionSpace space;
  In<AcerScalars> scalars;
  HeadViews<const float> heads, average;
  TurnViews<const float> batch;
  In<float> pi_summary, pi_payload;
  In<Assessment> assessments;
  In<float> targets;
  HeadViews<float> cotangents;  ///< `q` is unused, and only the `slots` head uses `payload_q`
  Out<Cell> q_cells, payload_q_cells;
  // These two seed the random draws when the bias correction samples payloads.
  In<std::uint64_t> seeds;
  In<int> batch_number;

  Work work(auto& meter) const {
    constexpr double kCorrection = 7;  // max(0, π − c·μ)·(Q − V) for an action, added to two sums
    constexpr double kPerOutput = 10;  // a logit's three channels, and the matching Q
    const double outputs = meter.elements(pi_summary) + meter.elements(pi_payload);
    const int payloads = space.samples > 0 ? space.samples : space.payloads();
    const double actions =
        meter.elements(pi_summary) + meter.rows(pi_payload) * meter.total(space.has_payload) * payloads;
    return {kCorrection * actions + (kPerOutput + (average.policy ? kSoftmaxFlops : 0)) * outputs,
            heads.bytes(meter) + average.bytes(meter) + cotangents.bytes(meter) +
                meter.bytes(batch.mask, batch.turns, batch.mu_summary, batch.mu_payload, pi_summary,
                            pi_payload, assessments, targets, q_cells, payload_q_cells)};
  }
};

/// If k·k is at most this, the KL gradient k counts as zero and the trust region changes nothing.
inline constexpr float kNoDirection = 1e-12F;

/// Returns the least s ≥ 0 for which z = g − s·k satisfies k·z ≤ δ (Wang et al. 2016, equation 12).
ACERLAB_HD inline float trust_scale(float k_dot_g, float k_dot_k, float delta) {
  const float scale = k_dot_k > kNoDirection ? (k_dot_g - delta) / k_dot_k : 0;
  return scale < 0 ? 0 : scale;
}

/// Computes `trust_scale` per row, over the columns of `first` and `second` together: a turn's two sets of
/// logits, or a learner's weights. Both have the three channels. `second` may be absent or have fewer rows.
struct TrustScale {
  ACERLAB_OP("trust_scale")
  In<AcerScalars> scalars;
  Out<float> first, second;
  bool project;       ///< whether to add s·k to the kDescent channel; otherwise the inputs are only read
  Out<float> scales;  ///< [learners, rows, 1]

  Work work(auto& meter) const {
    const double columns = (meter.elements(first) + meter.elements(second)) / static_cast<int>(kAcerChannels);
    return {columns * (project ? 6 : 4), columns * (project ? 4 : 2) * sizeof(float) + meter.bytes(scales)};
  }
};

}  // namespace acerlab::kernels
