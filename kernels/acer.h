// The ops of the ACER update (docs/acer.md). None of them spells out the master actions.
#pragma once

#include "kernels/random.h"
#include "kernels/turn.h"

namespace acerlab::kernels {

enum class Trace : int { kRetrace, kImportance, kTreeBackup, kQLambda };
enum class TrustRegion : int { kParameter, kState, kOff };

/// The numbers in which the learners of a population may differ. The defaults are the thesis'.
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

/// What the current policy makes of a turn.
struct Assessment {
  static constexpr const char* kTypeName = "assessment";
  float value;            ///< V = Σ π(a)·Q(a)
  float q_taken;          ///< Q(a_t)
  float pi_taken;         ///< π(a_t)
  float ratio;            ///< ρ = π(a_t) / μ(a_t)
  float payload_mass;     ///< m, the probability of an action with a payload
  float payload_entropy;  ///< of π_p alone
  float payload_peak;     ///< the largest π_p
  /// Σ π·logit. A logit's distance from it is log π + entropy, which the entropy's gradient needs.
  float mean_logit, payload_mean_logit;
};

/// The operations that each column of a row takes in a sum weighted by π.
inline constexpr double kWeightedSumFlops = 2;

/// The factorised heads: π = π_s·π_p and Q = Q_s + Q_p, reduced to what each turn needs.
struct AssessTurns {
  ACERLAB_OP("assess_turns")
  ActionSpace space;
  HeadViews<const float> heads;
  TurnViews<const float> batch;
  Out<float> pi_summary;  ///< as `heads.policy`
  Out<float> pi_payload;  ///< as `heads.payload_policy`: the probability of each payload, or of each slot
  Out<Assessment> assessments;

  Work work(auto& meter) const {
    return {(kSoftmaxFlops + 3 * kWeightedSumFlops) * meter.elements(pi_summary) +
                (kSoftmaxFlops + 2 * kWeightedSumFlops) * meter.elements(pi_payload),
            heads.bytes(meter) + meter.bytes(batch.mask, batch.turns, pi_summary, pi_payload, assessments)};
  }
};

/// Retrace targets (Munos et al. 2016) and their relatives, for segments of unequal length.
struct RetraceTargets {
  ACERLAB_OP("retrace")
  Trace trace;
  In<AcerScalars> scalars;
  In<Segment> segments;
  In<int> order;  ///< the row of each turn; optional
  // [learners, rows, 1] each
  In<float> reward, acted, value, q_taken, pi_taken, ratio;
  Out<float> targets;

  Work work(auto& meter) const {
    constexpr double kFlops = 9, kColumns = 7;
    return {kFlops * meter.rows(targets),
            kColumns * sizeof(float) * meter.rows(targets) + meter.bytes(segments, order)};
  }
};

/// The channels of the cotangent that goes back through the network.
enum AcerChannel : int {
  kDescent,     ///< of critic_weight·E − entropy_weight·H − J
  kObjective,   ///< of J, which gives g
  kDivergence,  ///< of KL(average ‖ π), which gives k
  kAcerChannels,
};

/// The cotangents of the heads: the truncated policy gradient with its bias correction over every action,
/// entropy and the critic's loss. The policy heads get all three channels if there are `average` heads.
/// The critic's loss reaches only Q(a_t), so a Q head gets one cell a row; but the `slots` head, all of whose
/// outputs make Q(a_t), gets a plain row.
struct AcerCotangents {
  ACERLAB_OP("acer_cotangents")
  ActionSpace space;
  In<AcerScalars> scalars;
  HeadViews<const float> heads, average;
  TurnViews<const float> batch;
  In<float> pi_summary, pi_payload;
  In<Assessment> assessments;
  In<float> targets;
  HeadViews<float> cotangents;  ///< never `q`, and `payload_q` for the `slots` head only
  Out<Cell> q_cells, payload_q_cells;
  // Where payloads are sampled, these address the draws.
  In<std::uint64_t> seeds;
  In<int> batch_number;

  Work work(auto& meter) const {
    constexpr double kCorrection = 7;  // max(0, π − c·μ)·(Q − V) for an action, added to two sums
    constexpr double kPerOutput = 10;  // the three channels of a logit, and its Q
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

/// Up to this k·k, the trust region has no direction in which to step back.
inline constexpr float kNoDirection = 1e-12F;

/// The step back along k that keeps k·z within δ, in z = g − s·k (Wang et al. 2016, equation 12).
ACERLAB_HD inline float trust_scale(float k_dot_g, float k_dot_k, float delta) {
  const float scale = k_dot_k > kNoDirection ? (k_dot_g - delta) / k_dot_k : 0;
  return scale < 0 ? 0 : scale;
}

/// The trust region, one s a row, over the columns of both parts together: a turn's two sets of logits, or
/// a learner's weights. Each part has the three channels, and the second may be absent or have fewer rows.
struct TrustScale {
  ACERLAB_OP("trust_scale")
  In<AcerScalars> scalars;
  Out<float> first, second;
  bool project;       ///< whether to add s·k to the descent channel here; otherwise the parts are only read
  Out<float> scales;  ///< [learners, rows, 1]

  Work work(auto& meter) const {
    const double columns = (meter.elements(first) + meter.elements(second)) / static_cast<int>(kAcerChannels);
    return {columns * (project ? 6 : 4), columns * (project ? 4 : 2) * sizeof(float) + meter.bytes(scales)};
  }
};

}  // namespace acerlab::kernels
