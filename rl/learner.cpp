#include "rl/learner.h"

#include <cmath>

#include "engine/ops.h"
#include "engine/phase.h"
#include "rl/actions.h"
#include "rl/members.h"

namespace acerlab::rl {
namespace {

Tensor copy_of(const Tensor& tensor) {
  Tensor copy = Tensor::empty(tensor.device(), tensor.shape());
  copy_into(copy, tensor);
  return copy;
}

}  // namespace

Settings in_effect(Settings settings) {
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
                 const std::vector<Member>& members)
    : settings_(in_effect(settings)),
      rule_(algorithm_named(settings.algorithm).engine),
      model_(device, spaces, settings_.architecture),
      scalars_(per_learner(device, of_each(members, &Member::acer))),
      rates_(per_learner(device, of_each(members, &Member::adam)).field(&AdamScalars::learning_rate)),
      weights_(
          model_.parameters().initial(device, of_each(members, &Member::seed), settings.weight_deviation)),
      average_(copy_of(model_.actor_part(weights_))),
      adam_(weights_, of_each(members, &Member::adam), average_) {
  if (rule_.visits_payloads) require_few_payloads(model_.space(), settings.algorithm);
}

Descent Learner::update(const Batch& batch) const {
  const Phase phase("update");
  Descent found = rule_.descent({model_, batch, weights_, average_, scalars_, settings_});
  if (rule_.adam) {
    adam_.step(found.direction);
  } else {
    copy_into(weights_, weights_ - rates_ * found.direction.gradient);
  }
  return found;
}

std::vector<bool> Learner::diverged() const {
  if (rule_.adam) return adam_.diverged();
  std::vector<bool> flags;
  for (const float zero : sum(0 * weights_).to_host()) flags.push_back(std::isnan(zero));
  return flags;
}

}  // namespace acerlab::rl
