// The row kernel (see README.md) of AcerCotangents in kernels/acer.h. docs/acer.md defines the notation.
//
// The policy objective is J = Σ_a w(a)·log π(a). The weights w are constants: the bias correction's, plus the
// sampled term's at a_t. J's gradient on either head's logits is that head's marginal of w, minus π·Σw.

#include "kernels/rows/payloads-inl.h"

ACERLAB_LANES_BEGIN

/// Computes one turn's cotangents. `Payloads` sums over payloads, with the interface of PayloadTable.
template <class Payloads>
class TurnCotangents {
 public:
  ACERLAB_LANES TurnCotangents(const AcerCotangents& op, int learner, int row, float* workspace)
      : op_(op),
        learner_(learner),
        row_(row),
        scalars_(op.scalars(learner)),
        turn_(op.batch.turns(learner, row)),
        assessed_(op.assessments(learner, row)),
        payloads_(op, learner, row, workspace) {}

  ACERLAB_LANES void write() {
    const bool has_payloads = op_.heads.has_payload_row(learner_, row_);
    if (turn_.acted == 0) return clear(has_payloads);

    const float target = op_.targets(learner_, row_);
    sampled_ = (assessed_.ratio > scalars_.truncation ? scalars_.truncation : assessed_.ratio) *
               (target - assessed_.value);
    error_ = 2 * scalars_.critic_weight * (assessed_.q_taken - target);

    // Start the average policy's softmax early, so that the other work hides its latency.
    const float average_total = op_.average.policy ? weigh_average() : 0;
    const Marginal total = weigh_summaries(has_payloads);
    write_summary(total.all);
    if constexpr (Payloads::kTakesJoint) {
      if (has_payloads && joint()) write_joint(total.payloads);
    }
    if (has_payloads && !joint()) write_slots(total.payloads);
    if (op_.average.policy) write_divergence(has_payloads, 1 / average_total);
  }

 private:
  /// Σ w over all actions, and over those with a payload.
  struct Marginal {
    float all, payloads;
  };

  template <class T>
  ACERLAB_LANES T* of(const View<T>& view, int channel = 0) const {
    return view.row(learner_, row_, channel);
  }
  ACERLAB_LANES bool joint() const { return Payloads::kTakesJoint && op_.space.head == PayloadHead::kJoint; }
  ACERLAB_LANES const float* has_payload() const { return op_.space.has_payload.data; }
  ACERLAB_LANES bool states_payload() const { return op_.space.takes_payload(turn_.summary); }

  /// Writes each summary action's marginal of w to the policy's cotangent, as a temporary.
  ACERLAB_LANES Marginal weigh_summaries(bool has_payloads) {
    const float* mask = of(op_.batch.mask);
    const float explore = scalars_.truncation * turn_.epsilon / choices_of(op_.space, mask);
    const float exploit = scalars_.truncation * (1 - turn_.epsilon);
    Floats all = 0;
    Floats payloads = 0;
    for (const Chunk at : chunks(op_.space.summaries())) {
      const Floats mu = op_.batch.mu_summary ? at.load(of(op_.batch.mu_summary))
                                             : select(at.is(turn_.greedy_summary), 1, 0);
      const Floats excess = relu(at.load(of(op_.pi_summary)) - explore - exploit * mu);
      Floats weight = select(allowed(at, mask), excess * (at.load(of(op_.heads.q)) - assessed_.value), 0);
      for (int summary = at.first(); has_payloads && summary < at.last(); ++summary) {
        if (!op_.space.takes_payload(summary)) continue;
        weight = select(at.is(summary), weigh_payloads(summary, explore, exploit), weight);
      }
      weight += select(at.is(turn_.summary), sampled_, 0);
      at.store(of(op_.cotangents.policy), weight);
      all += weight;
      payloads += weight * at.load(has_payload());
    }
    return {sum(all), has_payloads ? sum(payloads) : 0};
  }

  /// Adds w(summary, ·) to the payloads' marginal, and returns its sum. `explore` and `exploit` are the
  /// uniform and the policy term of c·μ, before they are multiplied by the payload's probability.
  ACERLAB_LANES float weigh_payloads(int summary, float explore, float exploit) {
    const float pi = of(op_.pi_summary)[summary];
    const float least = explore * op_.space.payload_share();
    if (pi * assessed_.payload_peak <= least) return 0;  // masked, or π ≤ c·μ for every payload
    const float mu = op_.batch.mu_summary ? of(op_.batch.mu_summary)[summary]
                                          : static_cast<float>(summary == turn_.greedy_summary);
    return payloads_.add({pi, least, exploit * mu, of(op_.heads.q)[summary] - assessed_.value});
  }

  ACERLAB_LANES void write_cell(const Out<Cell>& head, Cell cell) const {
    if (head && leads()) *of(head) = cell;
  }

  /// A policy head's cotangent rows in two channels. Computing the addresses once keeps them in registers.
  struct PolicyRow {
    /// Writes both channels from the gradients of the objective J and of the entropy.
    ACERLAB_LANES void store(const Chunk& at, Floats by_objective, Floats by_entropy) const {
      at.store(descent, -entropy_weight * by_entropy - by_objective);
      if (objective != nullptr) at.store(objective, by_objective);
    }

    float *descent, *objective;
    float entropy_weight;
  };
  ACERLAB_LANES PolicyRow policy_row(const Out<float>& head) const {
    return {of(head, kDescent), op_.average.policy ? of(head, kObjective) : nullptr, scalars_.entropy_weight};
  }

  ACERLAB_LANES void write_summary(float total) const {
    const PolicyRow out = policy_row(op_.cotangents.policy);
    const float *pis = of(op_.pi_summary), *logits = of(op_.heads.policy), *mask = of(op_.batch.mask);
    for (const Chunk at : chunks(op_.space.summaries())) {
      const Floats pi = at.load(pis);
      const Floats surprise = assessed_.mean_logit - at.load(logits) +
                              (at.load(has_payload()) - assessed_.payload_mass) * assessed_.payload_entropy;
      out.store(at, at.load(out.descent) - pi * total, select(allowed(at, mask), pi * surprise, 0));
    }
    write_cell(op_.q_cells, {turn_.summary, error_});
  }

  ACERLAB_LANES void write_joint(float total) const {
    const int taken = states_payload() ? static_cast<int>(turn_.payload) : -1;
    const PolicyRow out = policy_row(op_.cotangents.payload_policy);
    const float *pis = of(op_.pi_payload), *logits = of(op_.heads.payload_policy), *added = payloads_.added();
    for (const Chunk at : chunks(op_.space.payloads())) {
      const Floats pi = at.load(pis);
      const Floats weight = (added != nullptr ? at.load(added) : 0) + select(at.is(taken), sampled_, 0);
      const Floats surprise = assessed_.payload_mean_logit - at.load(logits);
      out.store(at, weight - pi * total, assessed_.payload_mass * pi * surprise);
    }
    write_cell(op_.payload_q_cells, taken < 0 ? Cell{0, 0} : Cell{taken, error_});
  }

  ACERLAB_LANES void write_slots(float total) const {
    const float taken = states_payload() ? 1 : 0;
    for (const Chunk at : chunks(op_.space.slots)) {
      const Floats bit = select(at.among(turn_.payload), 1, 0);
      const Floats weight = payloads_.weights_of_slots(at) + taken * sampled_ * bit;
      const Floats stated = at.load(of(op_.pi_payload));
      const Floats entropy = -stated * (1 - stated) * at.load(of(op_.heads.payload_policy));
      policy_row(op_.cotangents.payload_policy)
          .store(at, weight - stated * total, assessed_.payload_mass * entropy);
      at.store(of(op_.cotangents.payload_q), taken * error_ * (bit - 0.5F));
    }
  }

  /// Writes the unnormalised average policy π_avg to the kDivergence channel, and returns its normaliser.
  ACERLAB_LANES float weigh_average() const {
    return weigh(of(op_.average.policy), of(op_.batch.mask), op_.space.summaries(),
                 of(op_.cotangents.policy, kDivergence))
        .total;
  }

  /// Writes the KL gradient k = π − π_avg. For payload logits it is scaled by π_avg(action has a payload).
  ACERLAB_LANES void write_divergence(bool has_payloads, float scale) const {
    const int summaries = op_.space.summaries();
    float* k = of(op_.cotangents.policy, kDivergence);

    const float mass = has_payloads ? scale * dot(k, has_payload(), summaries) : 0;
    for (const Chunk at : chunks(summaries)) at.store(k, at.load(of(op_.pi_summary)) - at.load(k) * scale);
    if (!has_payloads) return;

    const float* logits = of(op_.average.payload_policy);
    k = of(op_.cotangents.payload_policy, kDivergence);
    const float* const pi = of(op_.pi_payload);
    if (joint()) {
      const float share = 1 / weigh(logits, nullptr, op_.space.payloads(), k).total;
      for (const Chunk at : chunks(op_.space.payloads()))
        at.store(k, mass * (at.load(pi) - at.load(k) * share));
    } else {
      for (const Chunk at : chunks(op_.space.slots))
        at.store(k, mass * (at.load(pi) - sigmoid(at.load(logits))));
    }
  }

  ACERLAB_LANES void clear(const Out<float>& head) const {
    for (int channel = 0; channel < head.channels; ++channel) {
      for (const Chunk at : chunks(head.cols)) at.store(of(head, channel), 0);
    }
  }
  ACERLAB_LANES void clear(bool has_payloads) const {
    clear(op_.cotangents.policy);
    write_cell(op_.q_cells, {0, 0});
    if (!has_payloads) return;
    clear(op_.cotangents.payload_policy);
    clear(op_.cotangents.payload_q);
    write_cell(op_.payload_q_cells, {0, 0});
  }

  const AcerCotangents& op_;
  int learner_, row_;
  AcerScalars scalars_;
  Turn turn_;
  Assessment assessed_;
  Payloads payloads_;
  float sampled_ = 0;  // min(c, ρ)·(Qret − V)
  float error_ = 0;    // the critic's gradient on Q(a_t)
};

template <class Payloads>
ACERLAB_LANES void acer_cotangents(const AcerCotangents& op, float* workspace) {
  for_each_row(op.batch.turns,
               [&](int learner, int row) { TurnCotangents<Payloads>(op, learner, row, workspace).write(); });
}

ACERLAB_LANES_END
