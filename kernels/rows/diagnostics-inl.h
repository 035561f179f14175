// The row kernel (see README.md) of AddDiagnostics in kernels/diagnostics.h. A share is one row of its sums.

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

/// The policy's entropy and KL(average policy ‖ policy), for one head of one turn.
struct Spread {
  float entropy, divergence;
  float mass, average_mass;  ///< each policy's probability of an action with a payload (see turn.h)
};

ACERLAB_LANES float log_total(const float* logits, const float* mask, int size) {
  const float peak = largest_allowed(logits, mask, size);
  Floats total = 0;
  for (const Chunk at : chunks(size)) total += select(allowed(at, mask), exp(at.load(logits) - peak), 0);
  return peak + logf(sum(total));
}

ACERLAB_LANES Spread spread_of_softmax(const float* logits, const float* average, const float* mask,
                                       const float* has_payload, int size) {
  const float total = log_total(logits, mask, size);
  const float average_total = log_total(average, mask, size);
  Floats entropy = 0, divergence = 0, mass = 0, average_mass = 0;
  for (const Chunk at : chunks(size)) {
    const Floats log_pi = select(allowed(at, mask), at.load(logits) - total, 0);
    const Floats log_average = select(allowed(at, mask), at.load(average) - average_total, 0);
    const Floats pi = exp(log_pi), average_pi = exp(log_average);
    const Floats takes = has_payload != nullptr ? select(allowed(at, mask), at.load(has_payload), 0) : 0;
    entropy += -pi * log_pi;
    divergence += average_pi * (log_average - log_pi);
    mass += takes * pi;
    average_mass += takes * average_pi;
  }
  return {sum(entropy), sum(divergence), sum(mass), sum(average_mass)};
}

ACERLAB_LANES Spread spread_of_slots(const float* logits, const float* average, int slots) {
  const auto softplus = [](Floats x) { return relu(x) + log(1 + exp(-abs(x))); };
  Floats entropy = 0, divergence = 0;
  for (const Chunk at : chunks(slots)) {
    const Floats own = at.load(logits), other = at.load(average);
    entropy += select(at.inside(), softplus(own) - sigmoid(own) * own, 0);
    divergence += softplus(own) - softplus(other) + sigmoid(other) * (other - own);
  }
  return {sum(entropy), sum(divergence), 0, 0};
}

/// Returns the entropy and KL divergence over complete actions: summary action and payload together.
ACERLAB_LANES Spread spread_of_turn(const AddDiagnostics& op, int learner, int row) {
  if (!op.heads.policy) return {NAN, NAN, 0, 0};
  const auto average_row = [&](const In<float>& average, const In<float>& own) {
    return op.average.policy ? average.row(learner, row) : own.row(learner, row);
  };
  Spread whole =
      spread_of_softmax(op.heads.policy.row(learner, row), average_row(op.average.policy, op.heads.policy),
                        op.mask.row(learner, row), op.space.has_payload.data, op.space.summaries());
  if (op.heads.has_payload_row(learner, row)) {
    const float* own = op.heads.payload_policy.row(learner, row);
    const float* other = average_row(op.average.payload_policy, op.heads.payload_policy);
    const Spread payload = op.space.head == PayloadHead::kJoint
                               ? spread_of_softmax(own, other, nullptr, nullptr, op.space.payloads())
                               : spread_of_slots(own, other, op.space.slots);
    whole.entropy += whole.mass * payload.entropy;
    whole.divergence += whole.average_mass * payload.divergence;
  }
  if (!op.average.policy) whole.divergence = NAN;
  return whole;
}

ACERLAB_LANES float squared_norm_of_share(const AddDiagnostics& op, int learner, int share) {
  const int length = round_up(ceil_div(op.gradient.cols, AddDiagnostics::kShares), kLanes);
  const float scale = op.scale ? op.scale(learner) : 0;
  Floats total = 0;
  for (const Chunk at : Chunk(share * length, std::min(op.gradient.cols, (share + 1) * length))) {
    const Floats step = at.load(op.gradient.row(learner, 0)) +
                        (scale != 0 ? scale * at.load(op.correction.row(learner, 0)) : 0);
    total += step * step;
  }
  return sum(total);
}

/// Returns whether the next update is one of those whose costly statistics are sampled.
ACERLAB_LANES bool is_sampled(const float* sums) {
  return static_cast<int>(sums[kUpdates]) % AddDiagnostics::kSampleEvery == 0;
}

ACERLAB_LANES void add_turn(const AddDiagnostics& op, int learner, int row, float* sums) {
  if (op.turns(learner, row).acted == 0) return;
  const Spread spread = spread_of_turn(op, learner, row);
  const float error = op.q_taken && op.targets ? op.targets(learner, row) - op.q_taken(learner, row) : NAN;
  if (!leads()) return;
  sums[kSampledTurns] += 1;
  sums[kSquaredErrors] += error * error;
  sums[kEntropies] += spread.entropy;
  sums[kDivergences] += spread.divergence;
  sums[kTruncatedRatios] +=
      op.ratio ? static_cast<float>(op.ratio(learner, row) > op.scalars(learner).truncation) : NAN;
}

/// Adds the statistics that are not per turn, and returns whether this update is sampled.
ACERLAB_LANES bool count_update(const AddDiagnostics& op, int learner, int share) {
  float* const sums = op.sums.row(learner, share);
  const bool sampled = is_sampled(sums);
  sync_lanes();
  const float squared_norm = sampled ? squared_norm_of_share(op, learner, share) : 0;
  if (!leads()) return sampled;
  sums[kUpdates] += 1;
  for (int row = share; row < op.trust_scale.live_rows(learner); row += AddDiagnostics::kShares) {
    sums[kTrustChecks] += 1;
    sums[kTrustActive] += op.trust_scale(learner, row) > 0 ? 1 : 0;
  }
  if (sampled) {
    sums[kSampledUpdates] += 1;
    sums[kSquaredNorms] += squared_norm;
  }
  return sampled;
}

ACERLAB_LANES void add_share(const AddDiagnostics& op, int learner, int share) {
  if (!count_update(op, learner, share)) return;
  for (int row = share; row < op.turns.live_rows(learner); row += AddDiagnostics::kShares)
    add_turn(op, learner, row, op.sums.row(learner, share));
}

ACERLAB_LANES void add_diagnostics(const AddDiagnostics& op) {
  for_each_row(op.sums, [&](int learner, int share) { add_share(op, learner, share); });
}

ACERLAB_LANES_END
