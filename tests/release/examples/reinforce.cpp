// The learner of docs/learners.md, added as docs/library.md says.
#include "engine/autodiff.h"
#include "lab/runs/chat.h"
#include "lab/runs/train.h"
#include "rl/actions.h"
#include "rl/algorithm.h"
#include "rl/update.h"

namespace acerlab::rl {
namespace {

Descent descent(const UpdateInputs& inputs) {
  const Batch& batch = inputs.batch;
  const Actions actions(inputs.model, batch);
  const Tensor weights = variable(inputs.weights);
  const Heads heads = inputs.model({batch.observation, batch.payload_rows, weights}).heads;
  const Tensor log_pi = dot(actions.taken(), actions.log_pi(heads));
  const Tensor zero = 0 * stop_gradient(log_pi), one = zero + 1;
  const Tensor returns = retrace(Trace::kImportance, inputs.scalars, batch,
                                 {.value = zero, .q_taken = zero, .pi_taken = one, .ratio = one});
  return {{gradients({-sum(returns * log_pi)}, {weights}).front()}};
}

}  // namespace

Algorithm reinforce() {
  return {.name = "reinforce",
          .engine = {.descent = descent, .heads = HeadSet::kPolicy, .on_policy = true},
          .features = {Feature::kDiscount},
          .set_defaults = [](Defaults& own) { own.settings.weight_deviation = 0.1F; }};
}

}  // namespace acerlab::rl

int main() {
  using namespace acerlab;  // NOLINT(google-build-using-namespace)
  rl::add_algorithm(rl::reinforce());
  const lab::Run run = lab::train({{"algo", "reinforce"}, {"seeds", 8}, {"dialogues", 20}});
  return run.complete && !lab::Chat(run.folder).answer({{"inform(food=thai)"}}).act.empty() ? 0 : 1;
}
