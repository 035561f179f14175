#include "rl/loss_hash.h"

#include "engine/recording.h"
#include "rl/learner.h"
#include "rl/replay.h"

namespace acerlab::rl {
namespace {

std::uint64_t hash_of_update(Device device, const Spaces& spaces, Settings settings,
                             const std::vector<LearnerSettings>& learners) {
  settings = effective_settings(settings);
  settings.replay_episodes = std::max(settings.batch_episodes, settings.episodes_per_step);
  const Learner learner(device, spaces, settings, learners);
  const Replay replay(spaces, learner.model().space(), settings,
                      Tensor::filled(device, {static_cast<int>(learners.size()), 1, 1}, std::uint64_t{0}),
                      Replay::Memory::kFixed, learner.model().state_size());
  return Recording::hash_of(device, [&] {
    const Batch batch = replay.sample();
    label("batch", {},
          {batch.observation.cells, batch.observation.counts, batch.mask, batch.turns, batch.mu_summary,
           batch.mu_payload, batch.payload_rows, batch.segments, batch.order, batch.turns.live(),
           batch.segments.live(), batch.key.seeds, batch.key.batch_number});
    label("learner", {}, {learner.weights(), learner.average(), learner.scalars(), learner.reward_range()});
    const Descent descent = learner.update(batch);
    const auto& [gradient, correction, scale] = descent.direction;
    label("direction", {gradient, correction, scale}, {gradient});
    if (descent.learned) label("learned", {gradient, descent.learned}, {gradient});
    return gradient;
  });
}

}  // namespace

std::uint64_t loss_hash(Device device, const Spaces& spaces, const Settings& settings,
                        const std::map<std::string, double>& knobs) {
  return hash_of_update(device, spaces, settings, {{.knobs = knobs}});
}

bool takes_varied_knobs(const Spaces& spaces, const Settings& settings) {
  const Algorithm& algorithm = algorithm_named(settings.algorithm);
  if (algorithm.runs_on_host()) return false;
  LearnerSettings other;
  for (const Hyperparameter& knob : algorithm.knobs) {
    if (knob.may_vary()) other.knobs[knob.name] = knob.default_value + 1;
  }
  try {
    hash_of_update(Device::cpu(), spaces, settings, {{}, other});
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace acerlab::rl
