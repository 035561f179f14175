// The fused ops as docs/acer.md states them: scalar, in double precision, and for one learner at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "tests/kernels/cases.h"
#include "tests/kernels/rounded.h"

namespace acerlab::test {

/// The live rows of one learner and one channel, and none of a tensor that is absent or lacks the channel.
Rows rows_of(const Tensor& tensor, int learner, int channel = 0);
/// The same as one row after another.
Row flat(const Tensor& tensor, int learner, int channel = 0);
Row flat(const Rows& rows);

/// A cotangent as floats, where it is one Cell a row.
Tensor as_floats(const Tensor& cotangent, int cols);

/// a + factor·b, entry by entry, where entries that one lacks are zeros.
Row plus(Row a, Rounded factor, const Row& b);
Rounded dot(const Row& a, const Row& b);

/// One learner's entries of a tensor of structs, dead ones too.
template <class T>
std::vector<T> entries_of(const Tensor& tensor, int learner) {
  const std::vector<T> all = tensor.to_host<T>();
  const auto size = std::ssize(all) / tensor.learners();
  return {all.begin() + learner * size, all.begin() + (learner + 1) * size};
}

namespace reference {

/// One learner's network, on its live rows.
class Network {
 public:
  /// `product_error` is the deviation that each product has besides a float's rounding, as a share of it.
  Network(const NetworkProblem& problem, int learner, double product_error = 0);

  /// The outputs of the heads that the weights reach.
  std::vector<Rows> forward(const Row& weights) const;
  /// Rows that a head's cotangents lack are zeros.
  Row backward(const Row& weights, const std::vector<Rows>& cotangents) const;

 private:
  Rounded times(Rounded a, Rounded b) const;
  Row linear(const kernels::Layer& layer, const Row& weights, const Row& x) const;
  void pull_back(const kernels::Layer& layer, const Row& weights, const Row& x, const Row& dy,
                 std::vector<Sum>& gradient, std::vector<Sum>& dx) const;
  Rows trunk(const Row& weights, const Row& x) const;

  double product_error_;
  std::vector<kernels::Layer> trunk_, heads_;
  Rows inputs_;
  std::vector<std::size_t> head_rows_;
};

/// One turn's rows of the heads, or of their cotangents. Those that the turn lacks are empty.
struct TurnHeads {
  Row policy, q, payload_policy, payload_q;
};

/// What an update knows of a turn.
struct Experience {
  Turn turn;
  Row mask, mu_summary, mu_payload;
  TurnHeads heads, average;
  double target;
};

/// One turn of ACER, with every allowed master action spelled out.
class AcerTurn {
 public:
  struct Action {
    int summary, payload;  ///< the payload is −1 where there is none
  };

  AcerTurn(const ActionSpace& space, std::span<const float> has_payload, const AcerScalars& scalars,
           Experience experience);

  const std::vector<Action>& actions() const { return actions_; }
  /// Where among them the turn's own is.
  std::size_t taken() const { return taken_; }
  /// Where the action with the likeliest summary action and the likeliest payload is.
  std::size_t greedy() const;
  /// μ(a).
  Rounded behaviour(Action action) const;
  const TurnHeads& heads() const { return seen_.heads; }
  /// V, and if an action was taken Q(a_t), π(a_t) and ρ.
  Row assessment() const;
  /// The policy heads as probabilities.
  TurnHeads probabilities() const;
  /// The cotangents and the losses that they belong to, both by kernels::AcerChannel. The losses are taken at
  /// other outputs of the heads, with the weights of J and the target held as they were.
  std::array<TurnHeads, kernels::kAcerChannels> cotangents() const;
  std::array<double, kernels::kAcerChannels> losses(const TurnHeads& heads) const;

 private:
  Row over_payloads(const Row& outputs) const;
  Row onto_head(const Row& by_payload) const;
  Row spell_out(const Row& by_summary, const Row& by_payload) const;
  Row log_policy(const TurnHeads& heads) const;
  Row q_values(const TurnHeads& heads) const;
  TurnHeads marginals(const Row& by_action) const;
  TurnHeads score(const Row& weights) const;

  PayloadHead head_;
  int payloads_;
  bool explores_payloads_;
  AcerScalars scalars_;
  Experience seen_;
  std::vector<Action> actions_;
  std::size_t taken_ = 0;
  Row log_pi_, q_, weights_;  // by action; J is Σ weight·log π
  Rounded value_, ratio_;
};

std::vector<AcerTurn> turns_of(const TurnProblem& problem, int learner);

/// Qret for each live row.
Row retrace(Trace trace, const RetraceProblem& problem, int learner);

/// s, for one g and k.
Rounded trust_scale(const Row& g, const Row& k, double delta);

struct Adam {
  void step(const kernels::AdamScalars& scalars, const Row& gradient);

  Row weights, average;
  Row first = Row(weights.size()), second = Row(weights.size());
  int steps = 0;
};

}  // namespace reference
}  // namespace acerlab::test
