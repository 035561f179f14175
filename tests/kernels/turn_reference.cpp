// reference::AcerTurn.
#include <algorithm>
#include <utility>

#include "tests/kernels/reference.h"

namespace acerlab::test::reference {
namespace {

/// Entries that a mask forbids are left at zero.
Row log_softmax(const Row& logits, const Row& mask = {}) {
  std::vector<std::size_t> allowed;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    if (mask.empty() || mask[i].value > 0) allowed.push_back(i);
  }
  double peak = -HUGE_VAL;
  for (const std::size_t i : allowed) peak = std::max(peak, logits[i].value);
  Sum total;
  for (const std::size_t i : allowed) total += exp(logits[i] - peak);
  Row result(logits.size());
  for (const std::size_t i : allowed) result[i] = logits[i] - peak - log(total);
  return result;
}

Row exps(Row logs) {
  for (Rounded& value : logs) value = exp(value);
  return logs;
}

/// A slot's share in a payload: bit − ½.
double side(std::size_t payload, std::size_t slot) { return (payload >> slot & 1U) != 0 ? 0.5 : -0.5; }

std::vector<Experience> experience_of(const TurnProblem& problem, int learner) {
  const auto turns = entries_of<Turn>(problem.turns.turns, learner);
  const Row targets = flat(problem.targets, learner);
  std::vector<Experience> all;
  for (std::size_t i = 0; i < targets.size(); ++i)
    all.push_back({.turn = turns[i], .target = targets[i].value});
  const auto deal = [&](const Tensor& tensor, auto... path) {
    auto next = all.begin();
    for (Row& row : rows_of(tensor, learner)) ((*next++).*....*path) = std::move(row);
  };
  deal(problem.turns.mask, &Experience::mask);
  deal(problem.turns.mu_summary, &Experience::mu_summary);
  deal(problem.turns.mu_payload, &Experience::mu_payload);
  for (const auto& [heads, to] :
       {std::pair(problem.heads, &Experience::heads), std::pair(problem.average, &Experience::average)}) {
    deal(heads.policy, to, &TurnHeads::policy);
    deal(heads.q, to, &TurnHeads::q);
    deal(heads.payload_policy, to, &TurnHeads::payload_policy);
    deal(heads.payload_q, to, &TurnHeads::payload_q);
  }
  return all;
}

}  // namespace

std::vector<AcerTurn> turns_of(const TurnProblem& problem, int learner) {
  const std::vector<float> has_payload = problem.space.has_payload.to_host();
  const AcerScalars scalars = entries_of<AcerScalars>(problem.scalars, learner)[0];
  std::vector<AcerTurn> turns;
  for (Experience& seen : experience_of(problem, learner)) {
    turns.emplace_back(problem.space, has_payload, scalars, std::move(seen));
  }
  return turns;
}

AcerTurn::AcerTurn(const ActionSpace& space, std::span<const float> has_payload, const AcerScalars& scalars,
                   Experience experience)
    : head_(space.head),
      payloads_(space.payloads()),
      explores_payloads_(space.explores_payloads),
      scalars_(scalars),
      seen_(std::move(experience)) {
  for (int summary = 0; summary < space.summaries(); ++summary) {
    const bool states = has_payload[summary] > 0;
    for (int payload = 0; payload < (states ? payloads_ : 1) && seen_.mask[summary].value > 0; ++payload) {
      if (summary == seen_.turn.summary && std::cmp_equal(payload, seen_.turn.payload))
        taken_ = actions_.size();
      actions_.push_back({summary, states ? payload : -1});
    }
  }
  log_pi_ = log_policy(seen_.heads);
  q_ = q_values(seen_.heads);
  const Row pi = exps(log_pi_);
  value_ = dot(pi, q_);
  ratio_ = pi[taken_] / behaviour(actions_[taken_]);
  for (std::size_t a = 0; a < actions_.size(); ++a) {
    weights_.push_back(relu(pi[a] - scalars_.truncation * behaviour(actions_[a])) * (q_[a] - value_));
  }
  weights_[taken_] = weights_[taken_] + at_most(scalars_.truncation, ratio_) * (seen_.target - value_);
}

/// A payload head's outputs, one a payload.
Row AcerTurn::over_payloads(const Row& outputs) const {
  if (head_ == PayloadHead::kJoint || outputs.empty()) return outputs;
  std::vector<Sum> sums(payloads_);
  for (std::size_t payload = 0; payload < sums.size(); ++payload) {
    for (std::size_t slot = 0; slot < outputs.size(); ++slot)
      sums[payload] += side(payload, slot) * outputs[slot];
  }
  return {sums.begin(), sums.end()};
}

/// The transpose of `over_payloads`.
Row AcerTurn::onto_head(const Row& by_payload) const {
  if (head_ == PayloadHead::kJoint) return by_payload;
  std::vector<Sum> sums(seen_.heads.payload_policy.size());
  for (std::size_t payload = 0; payload < by_payload.size(); ++payload) {
    for (std::size_t slot = 0; slot < sums.size(); ++slot)
      sums[slot] += side(payload, slot) * by_payload[payload];
  }
  return {sums.begin(), sums.end()};
}

/// Each action's entry of the first row, plus its payload's of the second.
Row AcerTurn::spell_out(const Row& by_summary, const Row& by_payload) const {
  Row result;
  for (const auto [summary, payload] : actions_) {
    result.push_back(payload < 0 ? by_summary[summary] : by_summary[summary] + by_payload[payload]);
  }
  return result;
}

Row AcerTurn::q_values(const TurnHeads& heads) const {
  return spell_out(heads.q, over_payloads(heads.payload_q));
}

Row AcerTurn::log_policy(const TurnHeads& heads) const {
  return spell_out(log_softmax(heads.policy, seen_.mask), log_softmax(over_payloads(heads.payload_policy)));
}

std::size_t AcerTurn::greedy() const {
  const Row by_payload = over_payloads(seen_.heads.payload_policy);
  const auto logits = [&](Action action) {
    return std::pair(seen_.heads.policy[action.summary].value,
                     action.payload < 0 ? 0 : by_payload[action.payload].value);
  };
  return std::ranges::max_element(actions_, {}, logits) - actions_.begin();
}

Rounded AcerTurn::behaviour(Action action) const {
  const Turn& turn = seen_.turn;
  const auto chance = [](const Row& mu, int index, auto greedy) {
    return mu.empty() ? Rounded(std::cmp_equal(index, greedy) ? 1 : 0) : mu[index];
  };
  double choices = 0;
  for (const Rounded allowed : seen_.mask) choices += allowed.value;
  Rounded exploit = chance(seen_.mu_summary, action.summary, turn.greedy_summary);
  if (action.payload >= 0) {
    choices *= payloads_;
    exploit = exploit * chance(seen_.mu_payload, action.payload, turn.greedy_payload);
  }
  if (explores_payloads_) choices = static_cast<double>(actions_.size());
  return Rounded(turn.epsilon) / choices + (Rounded(1) - turn.epsilon) * exploit;
}

Row AcerTurn::assessment() const {
  if (seen_.turn.acted == 0) return {value_};
  return {value_, q_[taken_], exp(log_pi_[taken_]), ratio_};
}

/// Sums over the actions of each summary action, in `policy`, and of each payload, in `payload_policy`.
TurnHeads AcerTurn::marginals(const Row& by_action) const {
  std::vector<Sum> summaries(seen_.mask.size());
  std::vector<Sum> payloads(seen_.heads.payload_policy.empty() ? 0 : payloads_);
  for (std::size_t a = 0; a < actions_.size(); ++a) {
    summaries[actions_[a].summary] += by_action[a];
    if (actions_[a].payload >= 0) payloads[actions_[a].payload] += by_action[a];
  }
  return {.policy = {summaries.begin(), summaries.end()},
          .payload_policy = {payloads.begin(), payloads.end()}};
}

TurnHeads AcerTurn::probabilities() const {
  Row payloads = onto_head(exps(log_softmax(over_payloads(seen_.heads.payload_policy))));
  if (head_ == PayloadHead::kSlots) payloads = plus(Row(payloads.size(), 0.5), 1, payloads);
  return {.policy = marginals(exps(log_pi_)).policy, .payload_policy = payloads};
}

/// Σ_a weight(a)·∇log π(a). On a softmax's logits, ∇log π(i) is the unit vector i less π.
TurnHeads AcerTurn::score(const Row& weights) const {
  const auto centred = [](const Row& marginal, const Row& pi) {
    return plus(marginal, -dot(marginal, Row(marginal.size(), 1)), pi);
  };
  const TurnHeads total = marginals(weights);
  const Row payload_pi = exps(log_softmax(over_payloads(seen_.heads.payload_policy)));
  return {.policy = centred(total.policy, marginals(exps(log_pi_)).policy),
          .payload_policy = onto_head(centred(total.payload_policy, payload_pi))};
}

std::array<TurnHeads, kernels::kAcerChannels> AcerTurn::cotangents() const {
  const double acted = seen_.turn.acted;
  // ∇H = −Σ π·(log π + 1)·∇log π, and ∇KL = −Σ π_avg·∇log π.
  Row entropy;
  for (const Rounded log_pi : log_pi_) entropy.push_back(-exp(log_pi) * (log_pi + 1));
  TurnHeads descent = score(plus({}, -acted, plus(weights_, scalars_.entropy_weight, entropy)));

  Row errors(actions_.size());
  errors[taken_] = 2 * acted * scalars_.critic_weight * (q_[taken_] - seen_.target);
  descent.q = marginals(errors).policy;
  descent.payload_q = onto_head(marginals(errors).payload_policy);
  return {descent, score(plus({}, acted, weights_)),
          score(plus({}, -acted, exps(log_policy(seen_.average))))};
}

std::array<double, kernels::kAcerChannels> AcerTurn::losses(const TurnHeads& heads) const {
  const Row log_pi = log_policy(heads);
  const Row log_average = log_policy(seen_.average);
  const double objective = dot(weights_, log_pi).value;
  const double entropy = -dot(exps(log_pi), log_pi).value;
  const double divergence = dot(exps(log_average), plus(log_average, -1, log_pi)).value;
  const double error = squared(seen_.target - q_values(heads)[taken_].value);
  const double acted = seen_.turn.acted;
  return {acted * (scalars_.critic_weight * error - scalars_.entropy_weight * entropy - objective),
          acted * objective, acted * divergence};
}

}  // namespace acerlab::test::reference
