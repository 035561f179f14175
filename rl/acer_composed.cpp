// The update of docs/acer.md from general ops and autodiff. A master action is a pair (s, p) of a summary
// action and a payload, or just s where that takes none. Whatever depends on it is kept as two factors,
// [turns, summary actions] and [turns, payloads], so nothing is ever as wide as the master actions.
#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "rl/acer.h"

namespace acerlab::rl {
namespace {

Tensor column(const Tensor& x, int index) { return slice(x, kCols, index, index + 1); }

/// f(s, p) = summary(s) + payload(p), as Q and log π are.
struct Sum {
  Tensor summary, payload;
  Tensor along(int s) const { return column(summary, s) + payload; }
};

/// A probability, summary(s)·payload(p).
struct Product {
  Tensor summary, payload;
  Tensor along(int s) const { return column(summary, s) * payload; }
};

/// Weights w(s, p), summed over the payloads and over the summary actions that take one.
struct Marginals {
  Tensor summary, payload;
};

/// Σ_a w(a)·f(a) for each turn, which needs no more of w than its marginals.
Tensor dot(const Marginals& w, const Sum& f) {
  return sum(w.summary * f.summary, kCols) + sum(w.payload * f.payload, kCols);
}

Product probability(const Sum& log_pi) { return {exp(log_pi.summary), exp(log_pi.payload)}; }

/// The actions of a batch: those that were allowed, those taken, and the behaviour that chose them.
class Actions {
 public:
  Actions(const ActorCritic& model, const Batch& batch)
      : model_(model), space_(model.space()), batch_(batch) {}

  Sum q(const Heads& heads) const { return {taught(heads.q), per_payload(heads.payload_q)}; }
  Sum log_pi(const Heads& heads) const {
    return {log_softmax(taught(heads.policy), batch_.mask), log_softmax(per_payload(heads.payload_policy))};
  }
  Marginals marginals(const Product& pi) const {
    return {pi.summary, sum(pi.summary * space_.has_payload, kCols) * pi.payload};
  }

  /// All the weight on a_t.
  Marginals taken() const {
    return marginals({one_hot(summary_, space_.summaries()), one_hot(payload_, space_.payloads())});
  }
  /// The probability of a_t.
  Tensor chance_taken(const Product& pi) const {
    return gather(pi.summary, summary_) *
           where(gather(space_.has_payload, summary_), gather(pi.payload, payload_), 1);
  }
  /// ρ_t = π(a_t) / μ(a_t).
  Tensor ratio(const Tensor& pi_taken) const {
    return pi_taken / (chance_taken(explore_) + chance_taken(exploit_));
  }

  /// w(a) = max(0, π(a) − c·μ(a))·(Q(a) − V), a constant. It has no factors, so the informs take turns.
  Marginals bias_correction(const Product& pi, const Sum& q, const Tensor& value, const Tensor& c) const {
    const auto weight = [&](const Tensor& pi_a, const Tensor& mu_a, const Tensor& q_a) {
      return stop_gradient(relu(pi_a - c * mu_a) * (q_a - value));
    };
    Marginals w{weight(pi.summary, explore_.summary + exploit_.summary, q.summary), each_payload(0)};
    for (const int s : model_.informs()) {
      const Tensor w_s = weight(pi.along(s), explore_.along(s) + exploit_.along(s), q.along(s));
      const Tensor is_s = one_hot(Tensor::filled(device_, {1}, s), space_.summaries());
      w = {where(is_s, sum(w_s, kCols), w.summary), w.payload + w_s};
    }
    return w;
  }

 private:
  Tensor each_payload(float value) const { return Tensor::filled(device_, {space_.payloads()}, value); }

  /// No gradient leaves the extra row of a truncated segment, which is there only for its value. The
  /// losses need not mind it, though their own values then mean nothing.
  Tensor taught(const Tensor& head) const {
    return where(batch_.turns.field(&Turn::acted), head, stop_gradient(head));
  }

  /// A payload head with a column a payload. For `slots` that is Σ_i (bit_i − ½)·output_i, which is Q_p as
  /// defined, and whose softmax states each slot independently, with probability sigmoid(output_i).
  Tensor per_payload(const Tensor& head) const {
    if (!head) return each_payload(0);
    Tensor outputs = taught(widen_rows(head, batch_.mask.live()));
    if (space_.head == PayloadHead::kJoint) return outputs;
    std::vector<float> bits;
    for (int slot = 0; slot < space_.slots; ++slot) {
      for (int p = 0; p < space_.payloads(); ++p) bits.push_back((p >> slot & 1) != 0 ? 0.5F : -0.5F);
    }
    return matmul(outputs, Tensor::from_host(device_, {space_.slots, space_.payloads()}, bits));
  }

  /// μ_s or μ_p: as replay kept it, or else all on the greedy choice.
  template <class Index>
  Tensor mu(const Tensor& kept, Index Turn::*greedy, int width) const {
    return kept ? kept : one_hot(batch_.turns.field(greedy), width);
  }

  const ActorCritic& model_;
  const ActionSpace& space_;
  const Batch& batch_;
  Device device_ = batch_.turns.device();
  Tensor summary_ = batch_.turns.field(&Turn::summary);
  Tensor payload_ = batch_.turns.field(&Turn::payload);
  Tensor epsilon_ = batch_.turns.field(&Turn::epsilon);
  // μ is the sum of these two. The first ignores the mask, since it only ever meets π, which is 0 there.
  Product explore_{broadcast_to(epsilon_ / sum(batch_.mask, kCols), batch_.mask.shape()),
                   each_payload(1.0F / space_.payloads())};
  Product exploit_{(1 - epsilon_) * mu(batch_.mu_summary, &Turn::greedy_summary, space_.summaries()),
                   mu(batch_.mu_payload, &Turn::greedy_payload, space_.payloads())};
};

/// s = max(0, (k·g − δ) / k·k) for each row of `over`, where g = ∇J and k = ∇KL come from one sweep.
Tensor step_back(const Tensor& objective, const Tensor& divergence, const std::vector<Tensor>& over,
                 const Tensor& delta) {
  std::vector<Tensor> parts = gradients({objective, divergence}, over);
  for (Tensor& part : parts) part = widen_rows(part, over.front().live());
  const Tensor both = concat(parts);
  const Tensor g = slice(both, kChannels, 0, 1);
  const Tensor k = slice(both, kChannels, 1, 2);
  const Tensor k_dot_k = sum(k * k, kCols);
  return where(k_dot_k > kernels::kNoDirection, relu((sum(k * g, kCols) - delta) / k_dot_k), 0);
}

}  // namespace

Descent composed_descent(const AcerInputs& inputs) {
  const auto& [model, batch, current, average_weights, scalars, trace, trust_region] = inputs;
  const auto scalar = [&inputs](float AcerScalars::*name) { return inputs.scalars.field(name); };
  const Tensor c = scalar(&AcerScalars::truncation);
  const Actions actions(model, batch);
  const Marginals a_t = actions.taken();

  const Tensor weights = variable(current);
  const auto [heads, average] =
      model.composed({batch.observation, batch.payload_rows, weights,
                      trust_region == TrustRegion::kOff ? Tensor() : average_weights});
  const Sum q = actions.q(heads);
  const Sum log_pi = actions.log_pi(heads);
  const Product pi = probability(log_pi);
  const Marginals under_pi = actions.marginals(pi);
  const Tensor q_taken = dot(a_t, q);

  // These are held constant.
  const Tensor value = stop_gradient(dot(under_pi, q));
  const Tensor pi_taken = stop_gradient(actions.chance_taken(pi));
  const Tensor rho = actions.ratio(pi_taken);
  const Tensor q_ret = retrace(trace, scalars, batch,
                               {.value = value, .q_taken = q_taken, .pi_taken = pi_taken, .ratio = rho});
  const Marginals w = actions.bias_correction(pi, q, value, c);

  // J, H and E.
  const Tensor objective = sum(minimum(c, rho) * (q_ret - value) * dot(a_t, log_pi) + dot(w, log_pi));
  const Tensor entropy = -sum(dot(under_pi, log_pi));
  const Tensor error = sum(square(q_ret - q_taken));
  const Tensor loss = scalar(&AcerScalars::critic_weight) * error -
                      scalar(&AcerScalars::entropy_weight) * entropy - objective;
  if (trust_region == TrustRegion::kOff) return {{gradients({loss}, {weights}).front()}, q_ret};

  // KL(π_avg ‖ π) for each turn. To go up z = g − s·k and not g is to add s·KL to the loss.
  const Sum log_average = actions.log_pi(average);
  const Tensor divergence = dot(actions.marginals(probability(log_average)),
                                {log_average.summary - log_pi.summary, log_average.payload - log_pi.payload});
  std::vector<Tensor> logits{heads.policy};
  if (heads.payload_policy) logits.push_back(heads.payload_policy);
  const Tensor s = step_back(objective, sum(divergence),
                             trust_region == TrustRegion::kState ? logits : std::vector{weights},
                             scalar(&AcerScalars::trust_delta));
  return {{gradients({loss + sum(s * divergence)}, {weights}).front()}, q_ret, s};
}

}  // namespace acerlab::rl
