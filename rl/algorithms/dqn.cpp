// Deep Q-learning with replay and a target network (Weisz 2017, 2.3.3), and double DQN.
//
// An action is a summary action s with a payload p (rl/actions.h), and Q(s, p) = Q_s(s) + Q_p(p) − max Q_p.
// The best action therefore maximises each head separately, and its value is the largest Q_s.
#include <cmath>

#include "engine/autodiff.h"
#include "rl/actions.h"
#include "rl/algorithms/built_in.h"
#include "rl/diagnostics.h"

namespace acerlab::rl {
namespace {

/// Returns `rater`'s value of the allowed action that maximises `chooser`, averaged over ties.
Tensor best_value(const Tensor& chooser, const Tensor& rater, const Tensor& mask) {
  const Tensor allowed = where(mask, stop_gradient(chooser), -INFINITY);
  const Tensor best = equal(allowed, max(allowed, kCols));
  return sum(best * rater, kCols) / sum(best, kCols);
}

Descent descent(const UpdateInputs& inputs) {
  const Batch& batch = inputs.batch;
  const Actions actions(inputs.model, batch);
  const Tensor weights = variable(inputs.weights);
  // The target network is the moving average of the weights.
  const auto [heads, target] = inputs.model({batch.observation, batch.payload_rows, weights, inputs.average});
  const Sum q = actions.q(heads);
  const Tensor q_taken = dot(actions.taken(), {q.summary, q.payload - max(q.payload, kCols)});

  const bool is_double = inputs.hyperparameters.values("q-target").front() == 1;
  const Tensor value = best_value(is_double ? heads.q : target.q, target.q, batch.mask);
  // With importance ratios of 0, the Retrace target reduces to the one-step target r_t + γ·V_{t+1}.
  const Tensor cut = 0 * value;
  const Tensor targets = retrace(Trace::kImportance, inputs.scalars, batch,
                                 {.value = value, .q_taken = q_taken, .pi_taken = cut, .ratio = cut});
  diagnose(inputs, {.q_taken = q_taken});
  return {{gradients({sum(square(targets - q_taken))}, {weights}).front()}, targets};
}

void set_defaults(Defaults& own) {
  own.learner.adam.learning_rate = 0.0003F;
  own.learner.adam.average_decay = 0.9F;
}

}  // namespace

Algorithm dqn() {
  return {.name = "dqn",
          .engine = {.descent = descent, .heads = HeadSet::kQ},
          .features = {Feature::kDiscount, Feature::kAverageNetwork},
          .set_defaults = set_defaults,
          .knobs = {{.name = "q-target",
                     .help = "With double, the weights choose the action that the target network rates",
                     .default_value = 1,
                     .choices = {"plain", "double"}}}};
}

}  // namespace acerlab::rl
