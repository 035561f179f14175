// Advantage actor-critic with λ-returns, on-policy and with replay (Weisz 2017, Algorithms 9 and 10).
#include "engine/autodiff.h"
#include "rl/actions.h"
#include "rl/algorithms/built_in.h"
#include "rl/diagnostics.h"

namespace acerlab::rl {
namespace {

// On-policy, the importance ratio ρ is 1, and this is plain A2C.
Descent descent(const UpdateInputs& inputs) {
  const Batch& batch = inputs.batch;
  const Actions actions(inputs.model, batch);
  const Tensor weights = variable(inputs.weights);
  const Heads heads = inputs.model({batch.observation, batch.payload_rows, weights}).heads;
  const Tensor value = actions.without_bootstrap_gradient(heads.q);
  const Sum log_pi = actions.log_pi(heads);
  const Product pi = probability(log_pi);

  // The targets are constants. With V in place of Q(a_t), Retrace's targets are the λ-returns
  // R_t = r_t + γ·(V_{t+1} + λ·min(1, ρ_{t+1})·(R_{t+1} − V_{t+1})).
  const Tensor pi_taken = stop_gradient(actions.probability_taken(pi));
  const Tensor rho = actions.ratio(pi_taken, actions.behaviour());
  const Tensor weight = minimum(inputs.hyperparameters["truncation"], rho);
  const Tensor returns = retrace(Trace::kRetrace, inputs.scalars, batch,
                                 {.value = value, .q_taken = value, .pi_taken = pi_taken, .ratio = rho});
  diagnose(inputs, {.heads = heads, .q_taken = value, .ratio = rho});
  const Tensor advantage = returns - stop_gradient(value);

  const Tensor objective = sum(weight * advantage * dot(actions.taken(), log_pi));
  const Tensor entropy = actions.entropy(pi, log_pi);
  const Tensor error = sum(weight * square(returns - value));
  const Tensor loss = inputs.hyperparameters["critic-weight"] * error -
                      inputs.hyperparameters["entropy-weight"] * entropy - objective;
  return {{gradients({loss}, {weights}).front()}, returns};
}

}  // namespace

Algorithm a2c() {
  using enum Feature;
  return {.name = "a2c",
          .engine = {.descent = descent, .heads = HeadSet::kPolicyAndValue, .on_policy = true},
          .features = {kDiscount, kLambda, kEntropy, kCritic},
          .set_defaults = [](Defaults& own) {
            own.learner.acer.trace_lambda = 0.9F;
            own.settings.weight_deviation = 0.1F;
          }};
}

Algorithm a2c_er() {
  using enum Feature;
  return {.name = "a2c-er",
          .engine = {.descent = descent, .heads = HeadSet::kPolicyAndValue},
          .features = {kDiscount, kLambda, kTruncation, kActing, kEntropy, kCritic},
          .set_defaults = [](Defaults& own) { own.learner.adam.learning_rate = 0.0003F; }};
}

}  // namespace acerlab::rl
