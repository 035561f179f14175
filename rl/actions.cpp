#include "rl/actions.h"

#include <fmt/core.h>

#include "engine/autodiff.h"
#include "rl/mismatch.h"

namespace acerlab::rl {

void require_few_payloads(const kernels::PayloadSpace& space, const std::string& user) {
  if (space.slots <= kernels::kMaxExactSlots) return;
  throw Mismatch(
      fmt::format("{} visits every payload, so unlike acer it takes at most {} payload slots, not {}", user,
                  kernels::kMaxExactSlots, space.slots),
      Mismatch::Remedy::kNoPayloads, "use summary actions");
}

Actions::Actions(const ActorCritic& model, const Batch& batch)
    : space_(model.space()),
      batch_(batch),
      summary_(batch.turns.field(&Turn::summary)),
      payload_(batch.turns.field(&Turn::payload)) {}

Sum Actions::q(const Heads& heads) const {
  return {without_bootstrap_gradient(heads.q), per_payload(heads.payload_q)};
}

Sum Actions::log_pi(const Heads& heads) const {
  return {log_softmax(without_bootstrap_gradient(heads.policy), batch_.mask),
          log_softmax(per_payload(heads.payload_policy))};
}

Marginals Actions::marginals(const Product& pi) const {
  return {pi.summary, sum(pi.summary * space_.has_payload, kCols) * pi.payload};
}

Tensor Actions::without_bootstrap_gradient(const Tensor& head) const {
  return where(batch_.turns.field(&Turn::acted), head, stop_gradient(head));
}

Marginals Actions::taken() const {
  return marginals({one_hot(summary_, space_.summaries()), one_hot(payload_, space_.payloads())});
}

Tensor Actions::value_taken(const Sum& f) const {
  return gather(f.summary, summary_) +
         where(gather(space_.has_payload, summary_), gather(f.payload, payload_), 0);
}

Tensor Actions::probability_taken(const Product& pi) const {
  return gather(pi.summary, summary_) *
         where(gather(space_.has_payload, summary_), gather(pi.payload, payload_), 1);
}

Actions::Behaviour Actions::behaviour() const {
  // Returns the behaviour probabilities that replay stored, or else a one-hot on the greedy choice.
  const auto mu = [this](const Tensor& kept, auto greedy, int width) {
    return kept ? kept : one_hot(batch_.turns.field(greedy), width);
  };
  const Tensor epsilon = batch_.turns.field(&Turn::epsilon);
  Tensor explore;
  if (space_.explores_payloads) {
    const Tensor choices = 1 + (space_.payload_choices() - 1) * space_.has_payload;
    explore = epsilon * choices / sum(batch_.mask * choices, kCols);
  } else {
    explore = broadcast_to(epsilon / sum(batch_.mask, kCols), batch_.mask.shape());
  }
  return {{explore, each_payload(1.0F / space_.payloads())},
          {(1 - epsilon) * mu(batch_.mu_summary, &Turn::greedy_summary, space_.summaries()),
           mu(batch_.mu_payload, &Turn::greedy_payload, space_.payloads())}};
}

Tensor Actions::ratio(const Tensor& pi_taken, const Behaviour& mu) const {
  return pi_taken / (probability_taken(mu.explore) + probability_taken(mu.exploit));
}

Tensor Actions::each_payload(float value) const {
  return Tensor::filled(summary_.device(), {space_.payloads()}, value);
}

// Expands a payload head to one column per payload (see actions.h). A head with one output per bit becomes
// Σ_i (bit_i − ½)·output_i. That defines Q_p, and its softmax sets bit i with probability sigmoid(output_i).
Tensor Actions::per_payload(const Tensor& head) const {
  if (!head) return each_payload(0);
  Tensor outputs = without_bootstrap_gradient(widen_rows(head, batch_.mask.live()));
  if (space_.head == PayloadHead::kJoint) return outputs;
  std::vector<float> bits;
  for (int slot = 0; slot < space_.slots; ++slot) {
    for (int p = 0; p < space_.payloads(); ++p) bits.push_back((p >> slot & 1) != 0 ? 0.5F : -0.5F);
  }
  return matmul(outputs, Tensor::from_host(head.device(), {space_.slots, space_.payloads()}, bits));
}

}  // namespace acerlab::rl
