// The row kernel (see README.md) of AssessTurns in kernels/acer.h. docs/acer.md defines the notation.

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

/// Statistics of the payload heads π_p and Q_p. The defaults describe a turn that allows no payload.
struct PayloadSummary {
  float value = 0, entropy = 0, peak = 0, mean_logit = 0;
  float pi_taken = 1, q_taken = 0;
};

ACERLAB_LANES PayloadSummary assess_joint(const float* logits, const float* q, int payloads, int taken,
                                          float* pi) {
  const auto [top, total] = weigh(logits, nullptr, payloads, pi);
  Floats value = 0;
  Floats below_top = 0;
  for (const Chunk at : chunks(payloads)) {
    const Floats probability = at.load(pi) * (1 / total);
    at.store(pi, probability);
    value += probability * at.load(q);
    below_top += probability * (top - at.load(logits));
  }
  const float gap = sum(below_top);
  sync_lanes();
  return {sum(value), gap + logf(total), 1 / total, top - gap, pi[taken], q[taken]};
}

/// Works relative to the likeliest payload: flipping one of its slots lowers log π_p by that slot's |logit|.
ACERLAB_LANES PayloadSummary assess_slots(const float* logits, const float* q, int slots, std::uint64_t taken,
                                          float* pi) {
  Floats value = 0;
  Floats peak_cost = 0;
  Floats mean_cost = 0;
  Floats taken_cost = 0;
  Floats q_taken = 0;
  for (const Chunk at : chunks(slots)) {
    const Floats logit = at.load(logits);
    const Floats odds = exp_below_zero(-abs(logit));
    const Floats stated = sigmoid(logit);
    const Floats side = select(at.among(taken), 0.5F, -0.5F);
    at.store(pi, stated);
    value += (stated - 0.5F) * at.load(q);
    q_taken += side * at.load(q);
    peak_cost += select(at.inside(), log(1 + odds), 0);
    mean_cost += abs(logit) * odds / (1 + odds);
    taken_cost += relu(-2 * side * logit);
  }
  const float peak = expf(-sum(peak_cost));
  return {sum(value), sum(peak_cost + mean_cost), peak, 0, peak * expf(-sum(taken_cost)), sum(q_taken)};
}

ACERLAB_LANES PayloadSummary assess_payloads(const AssessTurns& op, int learner, int row,
                                             std::uint64_t taken) {
  if (!op.heads.has_payload_row(learner, row)) return {};
  const float* logits = op.heads.payload_policy.row(learner, row);
  const float* q = op.heads.payload_q.row(learner, row);
  float* pi = op.pi_payload.row(learner, row);
  return op.space.head == PayloadHead::kJoint
             ? assess_joint(logits, q, op.space.payloads(), static_cast<int>(taken), pi)
             : assess_slots(logits, q, op.space.slots, taken, pi);
}

/// Returns a payload's probability under the stored behaviour policy μ_p.
ACERLAB_LANES float chance_of(const ActionSpace& space, const float* mu, std::uint64_t payload) {
  if (space.samples == 0) return mu[payload];
  float product = 1;
  for (int slot = 0; slot < space.slots; ++slot)
    product *= (payload >> slot & 1U) != 0 ? mu[slot] : 1 - mu[slot];
  return product;
}

/// Returns μ(a_t), the behaviour probability of the action taken. `choices` comes from `choices_of`.
ACERLAB_LANES float behaviour(const AssessTurns& op, int learner, int row, const Turn& turn, float choices) {
  const TurnViews<const float>& batch = op.batch;
  float explore = turn.epsilon / choices;
  float exploit = 1 - turn.epsilon;
  exploit *= batch.mu_summary ? batch.mu_summary.row(learner, row)[turn.summary]
                              : static_cast<float>(turn.summary == turn.greedy_summary);
  if (op.space.takes_payload(turn.summary)) {
    explore *= op.space.payload_share();
    exploit *= batch.mu_payload ? chance_of(op.space, batch.mu_payload.row(learner, row), turn.payload)
                                : static_cast<float>(turn.payload == turn.greedy_payload);
  }
  return explore + exploit;
}

ACERLAB_LANES void assess_turn(const AssessTurns& op, int learner, int row) {
  const Turn turn = op.batch.turns(learner, row);
  const float* mask = op.batch.mask.row(learner, row);
  const float* logits = op.heads.policy.row(learner, row);
  const float* q = op.heads.q.row(learner, row);
  float* pi = op.pi_summary.row(learner, row);

  const float scale = 1 / weigh(logits, mask, op.space.summaries(), pi).total;
  Floats value = 0;
  Floats mean_logit = 0;
  Floats payload_mass = 0;
  for (const Chunk at : chunks(op.space.summaries())) {
    const Floats probability = at.load(pi) * scale;
    at.store(pi, probability);
    value += select(allowed(at, mask), probability * at.load(q), 0);
    mean_logit += select(allowed(at, mask), probability * at.load(logits), 0);
    payload_mass += probability * at.load(op.space.has_payload.data);
  }
  const PayloadSummary payload = assess_payloads(op, learner, row, turn.payload);

  sync_lanes();
  const bool states_payload = op.space.takes_payload(turn.summary);
  const float pi_taken = pi[turn.summary] * (states_payload ? payload.pi_taken : 1);
  const float mass = op.space.master ? sum(payload_mass) : 0;
  const Assessment result{.value = sum(value) + mass * payload.value,
                          .q_taken = q[turn.summary] + (states_payload ? payload.q_taken : 0),
                          .pi_taken = pi_taken,
                          .ratio = pi_taken / behaviour(op, learner, row, turn, choices_of(op.space, mask)),
                          .payload_mass = mass,
                          .payload_entropy = payload.entropy,
                          .payload_peak = payload.peak,
                          .mean_logit = sum(mean_logit),
                          .payload_mean_logit = payload.mean_logit};
  if (leads()) op.assessments(learner, row) = result;
}

ACERLAB_LANES void assess_turns(const AssessTurns& op) {
  for_each_row(op.batch.turns, [&](int learner, int row) { assess_turn(op, learner, row); });
}

ACERLAB_LANES_END
