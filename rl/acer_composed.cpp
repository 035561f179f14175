// The ACER update built from general ops and autodiff: the version to read, and to copy for a new idea.
// docs/acer.md defines the symbols and terms.
#include "engine/autodiff.h"
#include "rl/actions.h"
#include "rl/algorithms/built_in.h"
#include "rl/diagnostics.h"

namespace acerlab::rl {
namespace {

/// Returns the constant weights w(a) = max(0, π(a) − c·μ(a))·(Q(a) − V). They do not factorise into summary
/// action and payload, so this loops over the summary actions that take a payload.
Marginals bias_correction(const ActorCritic& model, const Actions& actions, const Actions::Behaviour& mu,
                          const Product& pi, const Sum& q, const Tensor& value, const Tensor& c) {
  const auto weight = [&](const Tensor& pi_a, const Tensor& mu_a, const Tensor& q_a) {
    return stop_gradient(relu(pi_a - c * mu_a) * (q_a - value));
  };
  Marginals w{weight(pi.summary, mu.explore.summary + mu.exploit.summary, q.summary),
              actions.each_payload(0)};
  for (const int s : model.informs()) {
    const Tensor w_s = weight(pi.along(s), mu.explore.along(s) + mu.exploit.along(s), q.along(s));
    const Tensor is_s = one_hot(Tensor::filled(c.device(), {1}, s), model.space().summaries());
    w = {where(is_s, sum(w_s, kCols), w.summary), w.payload + w_s};
  }
  return w;
}

/// Returns s = max(0, (k·g − δ) / k·k) per row, where g = ∇J and k = ∇KL are taken with respect to `over`.
Tensor trust_step(const Tensor& objective, const Tensor& divergence, const std::vector<Tensor>& over,
                  const Tensor& delta) {
  std::vector<Tensor> parts = gradients({objective, divergence}, over);
  for (Tensor& part : parts) part = widen_rows(part, over.front().live());
  const Tensor both = concat(parts);
  const Tensor g = slice(both, kChannels, 0, 1);
  const Tensor k = slice(both, kChannels, 1, 2);
  const Tensor k_dot_k = sum(k * k, kCols);
  return where(k_dot_k > kernels::kNoDirection, relu((sum(k * g, kCols) - delta) / k_dot_k), 0);
}

Descent composed_descent(const UpdateInputs& inputs) {
  const auto& [model, batch, current, average_weights, scalars, settings, hyperparameters, intermediates] =
      inputs;
  const TrustRegion trust_region = settings.trust_region;
  const Tensor c = hyperparameters["truncation"];
  const Actions actions(model, batch);
  const Actions::Behaviour mu = actions.behaviour();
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

  // No gradient flows through the values in this block.
  const Tensor value = stop_gradient(dot(under_pi, q));
  const Tensor pi_taken = stop_gradient(actions.probability_taken(pi));
  const Tensor rho = actions.ratio(pi_taken, mu);
  const Tensor q_ret = retrace(settings.trace, scalars, batch,
                               {.value = value, .q_taken = q_taken, .pi_taken = pi_taken, .ratio = rho});
  diagnose(inputs, {heads, average, q_taken, rho});
  const Marginals w = bias_correction(model, actions, mu, pi, q, value, c);

  // The policy objective J, the entropy H and the critic's error E.
  const Tensor objective = sum(minimum(c, rho) * (q_ret - value) * dot(a_t, log_pi) + dot(w, log_pi));
  const Tensor entropy = -sum(dot(under_pi, log_pi));
  const Tensor error = sum(square(q_ret - q_taken));
  const Tensor loss =
      hyperparameters["critic-weight"] * error - hyperparameters["entropy-weight"] * entropy - objective;
  if (trust_region == TrustRegion::kOff) return {{gradients({loss}, {weights}).front()}, q_ret};

  // Ascending z = g − s·k instead of g is the same as adding s·KL(π_avg ‖ π) to the loss.
  const Sum log_average = actions.log_pi(average);
  const Tensor divergence = dot(actions.marginals(probability(log_average)),
                                {log_average.summary - log_pi.summary, log_average.payload - log_pi.payload});
  std::vector<Tensor> logits{heads.policy};
  if (heads.payload_policy) logits.push_back(heads.payload_policy);
  const Tensor s = trust_step(objective, sum(divergence),
                              trust_region == TrustRegion::kState ? logits : std::vector{weights},
                              hyperparameters["trust-delta"]);
  return {{gradients({loss + sum(s * divergence)}, {weights}).front()}, q_ret, s};
}

}  // namespace

Algorithm acer_composed() {
  return {.name = "acer-composed", .engine = {composed_descent}, .features = acer().features};
}

}  // namespace acerlab::rl
