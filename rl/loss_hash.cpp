#include "rl/loss_hash.h"

#include "engine/recording.h"
#include "rl/learner.h"
#include "rl/replay.h"

namespace acerlab::rl {

std::uint64_t loss_hash(Device device, const Spaces& spaces, Settings settings,
                        const std::map<std::string, double>& knobs) {
  settings = effective_settings(settings);
  settings.replay_episodes = std::max(settings.batch_episodes, settings.episodes_per_step);
  const Learner learner(device, spaces, settings, {{.knobs = knobs}});
  const Replay replay(spaces, learner.model().space(), settings,
                      Tensor::filled(device, {1}, std::uint64_t{0}), Replay::Memory::kFixed,
                      learner.model().state_size());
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

}  // namespace acerlab::rl
