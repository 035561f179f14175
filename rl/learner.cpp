#include "rl/learner.h"

#include <cmath>

#include "engine/error.h"
#include "engine/ops.h"
#include "engine/phase.h"
#include "engine/views.h"
#include "rl/actions.h"
#include "rl/per_learner.h"

namespace acerlab::rl {
namespace {

/// Returns an optimiser of newly initialised weights, whose average starts as a copy of the actor's weights.
Adam fresh_optimiser(Device device, const ActorCritic& model, float deviation,
                     const std::vector<LearnerSettings>& learners) {
  constexpr double kCopies = 5;  // the weights, their average, two moments and a gradient
  const double bytes = kCopies * sizeof(float) * model.parameters().size();
  if (const auto budget = static_cast<double>(device.memory()); bytes > budget)
    throw InputError(
        "a network of {} weights needs {:.1f} GB to train, and {} has {:.1f} GB; use smaller layers",
        model.parameters().size(), bytes / 1e9, device.name(), budget / 1e9);
  const Tensor weights = model.initial(device, of_each(learners, &LearnerSettings::seed), deviation);
  const Tensor average = Tensor::empty(device, model.actor_part(weights).shape());
  copy_into(average, model.actor_part(weights));
  return {weights, of_each(learners, &LearnerSettings::adam), average};
}

}  // namespace

Settings effective_settings(Settings settings) {
  const OnEngine& rule = algorithm_named(settings.algorithm).engine;
  settings.architecture.heads = rule.heads;
  if (rule.uses_host) settings.recorded = false;
  if (rule.on_policy) {
    settings.acting = Acting::kSampled;
    settings.batch_episodes = settings.replay_episodes = settings.episodes_per_step;
    settings.updates_per_step = 1;
  }
  return settings;
}

Learner::Learner(Device device, const Spaces& spaces, const Settings& settings,
                 const std::vector<LearnerSettings>& learners)
    : settings_(effective_settings(settings)),
      rule_(algorithm_named(settings.algorithm).engine),
      model_(device, spaces, settings_.architecture, rule_.visits_payloads),
      scalars_(per_learner(device, of_each(learners, &LearnerSettings::acer))),
      hyperparameters_(device, algorithm_named(settings.algorithm).knobs, learners),
      adam_(fresh_optimiser(device, model_, settings.weight_deviation, learners)),
      diagnostics_(device, static_cast<int>(learners.size())) {
  if (settings.bounds_targets) reward_range_ = Tensor::filled(device, scalars_.shape().with(kCols, 2), 0.0F);
  model_.explore(settings.exploring);
  if (rule_.visits_payloads) require_few_payloads(model_.space(), settings.algorithm);
}

// A critic that bootstraps from its own values can drive them up without limit, and the policy then
// collapses. No return can exceed the greatest reward / (1 − γ), so a target beyond that is certainly wrong.
Tensor Learner::return_bounds(const Batch& batch) const {
  constexpr float kTiny = 1e-20F;  // without discounting there is in effect no bound
  const Tensor rewards = batch.turns.field(&Turn::reward) * hyperparameters_["reward-scale"];
  const Tensor least = slice(reward_range_, kCols, 0, 1), greatest = slice(reward_range_, kCols, 1, 2);
  copy_into(least, minimum(least, -max(-rewards, kRows)));
  copy_into(greatest, maximum(greatest, max(rewards, kRows)));
  return reward_range_ / maximum(1 - hyperparameters_["discount"], kTiny);
}

Descent Learner::update(const Batch& drawn) const {
  const Phase phase("update");
  // The extra row that ends a truncated episode only supplies a bootstrap value, so reductions skip it.
  Batch batch = drawn;
  if (const Tensor counts = drawn.turns.live())
    static_cast<Turns&>(batch) = drawn.with_live(counts.reducing_only(drawn.turns.field(&Turn::acted)));
  if (reward_range_) batch.return_bounds = return_bounds(batch);
  Intermediates intermediates;
  const UpdateInputs inputs{model_,   batch,     weights(),        average(),
                            scalars_, settings_, hyperparameters_, intermediates};
  Descent found = rule_.descent(inputs);
  diagnostics_.add(inputs, found);
  if (rule_.adam) {
    adam_.step(found.direction);
  } else {
    copy_into(weights(), weights() - hyperparameters_["learning-rate"] * found.direction.gradient);
  }
  return found;
}

Learner Learner::copied_to(Device device) const {
  Learner copy = *this;
  copy.model_ = model_.copied_to(device);
  copy.scalars_ = scalars_.copied_to(device);
  if (reward_range_) copy.reward_range_ = reward_range_.copied_to(device);
  copy.adam_ = adam_.copied_to(device);
  copy.diagnostics_ = diagnostics_.copied_to(device);
  return copy;
}

std::vector<bool> Learner::diverged() const {
  if (rule_.adam) return adam_.diverged();
  std::vector<bool> flags;
  for (const float zero : sum(0 * weights()).to_host()) flags.push_back(std::isnan(zero));
  return flags;
}

}  // namespace acerlab::rl
