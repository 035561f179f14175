#include "rl/learner.h"

#include <climits>
#include <cmath>

#include "engine/error.h"
#include "engine/ops.h"
#include "engine/phase.h"
#include "engine/views.h"
#include "rl/actions.h"
#include "rl/per_learner.h"

namespace acerlab::rl {
namespace {

/// A schedule's clock has already counted the step that is being learned from. So each schedule is one step
/// longer than it says, or that of the last step would be 0.
std::vector<AdamScalars> adam_scalars(const Spaces& spaces, const Settings& settings,
                                      const std::vector<LearnerSettings>& learners) {
  std::vector<AdamScalars> all = of_each(learners, &LearnerSettings::adam);
  for (AdamScalars& own : all) {
    const std::int64_t each = own.clock == AdamScalars::Clock::kSteps      ? spaces.training_turns()
                              : own.clock == AdamScalars::Clock::kEpisodes ? 1
                                                                           : 0;
    own.schedule_length = static_cast<int>(
        std::min<std::int64_t>(own.schedule_length + each * settings.episodes_per_step, INT_MAX));
  }
  return all;
}

/// Returns an optimiser of newly initialised weights, whose average starts as a copy of them.
Adam fresh_optimiser(Device device, const ActorCritic& model, float deviation, bool averages_critic,
                     const std::vector<LearnerSettings>& learners, const std::vector<AdamScalars>& scalars) {
  constexpr double kCopies = 5;  // the weights, their average, two moments and a gradient
  const double bytes = kCopies * sizeof(float) * model.parameters().size();
  if (const auto budget = static_cast<double>(device.memory()); bytes > budget)
    throw InputError(
        "a network of {} weights needs {:.1f} GB to train, and {} has {:.1f} GB; use smaller layers",
        model.parameters().size(), bytes / 1e9, device.name(), budget / 1e9);
  const Tensor weights = model.initial(device, of_each(learners, &LearnerSettings::seed), deviation);
  return {weights, scalars, copy(averages_critic ? weights : model.actor_part(weights))};
}

/// Returns an optimiser of Algorithm::learned. They follow the learning rate, but neither decay nor are
/// clipped.
Adam optimiser_of(Device device, const std::vector<float>& first, std::vector<AdamScalars> scalars) {
  for (AdamScalars& own : scalars) own.weight_decay = own.max_norm = 0;
  const Tensor one = Tensor::from_host(device, {static_cast<int>(first.size())}, first);
  return {copy(broadcast_to(one, one.shape().with(kLearners, static_cast<int>(scalars.size())))), scalars};
}

}  // namespace

Settings effective_settings(Settings settings) {
  const Algorithm& algorithm = algorithm_named(settings.algorithm);
  const OnEngine& rule = algorithm.engine;
  settings.architecture.heads = rule.heads;
  if (rule.uses_host) settings.recorded = false;
  settings.acting = rule.acting.value_or(rule.on_policy ? Acting::kSampled : settings.acting);
  if (rule.on_policy) {
    if (!algorithm.has(Feature::kEpochs)) settings.epochs = settings.minibatches = 1;
    if (settings.episodes_per_step % settings.minibatches != 0)
      throw InputError(
          "the {} episodes or segments of a step do not divide into {} minibatches; change one or the other",
          settings.episodes_per_step, settings.minibatches);
    settings.replay_episodes = settings.episodes_per_step;
    settings.batch_episodes = settings.episodes_per_step / settings.minibatches;
    settings.updates_per_step = settings.epochs * settings.minibatches;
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
      adam_(fresh_optimiser(device, model_, settings.weight_deviation, rule_.averages_critic, learners,
                            adam_scalars(spaces, settings, learners))),
      diagnostics_(device, static_cast<int>(learners.size()),
                   !algorithm_named(settings.algorithm).is_built_in) {
  if (const std::vector<float>& first = algorithm_named(settings.algorithm).learned; !first.empty())
    hyperparameters_.learned =
        learned_.emplace(optimiser_of(device, first, adam_scalars(spaces, settings, learners))).weights();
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
  const ActorCritic model = model_.along(batch, weights());
  const UpdateInputs inputs{model,    batch,     weights(),        average(),
                            scalars_, settings_, hyperparameters_, intermediates};
  Descent found = rule_.descent(inputs);
  found.states = model.states();
  diagnostics_.add(inputs, found);
  if (learned_) learned_->step({found.learned}, batch.episodes, batch.steps);
  if (rule_.adam) {
    adam_.step(found.direction, batch.episodes, batch.steps);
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
  if (learned_) copy.learned_ = learned_->copied_to(device);
  copy.diagnostics_ = diagnostics_.copied_to(device);
  return copy;
}

NamedTensors Learner::state() const {
  NamedTensors all = adam_.state();
  for (const auto& [name, tensor] : learned_ ? learned_->state() : NamedTensors())
    all.emplace_back("learned." + name, tensor);
  all.insert(all.end(), {{"diagnostic_sums", diagnostics_.tensor()},
                         {"report_sums", diagnostics_.reports()},
                         {"reward_range", reward_range_}});
  return all;
}

std::vector<bool> Learner::diverged() const {
  if (rule_.adam) return adam_.diverged();
  std::vector<bool> flags;
  for (const float zero : sum(0 * weights()).to_host()) flags.push_back(std::isnan(zero));
  return flags;
}

}  // namespace acerlab::rl
