#include "rl/imitation.h"

#include <algorithm>

#include "engine/adam.h"
#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/recording.h"
#include "rl/actions.h"
#include "rl/per_learner.h"
#include "rl/replay.h"

namespace acerlab::rl {
namespace {

constexpr int kBatchExamples = 128;
constexpr AdamScalars kAdam{.learning_rate = 0.003F};
/// Without an entropy bonus, the logits grow until no later gradient can change a choice.
constexpr float kEntropyWeight = 0.3F;

/// Returns a replay buffer that holds each example as a one-step episode.
Replay as_replay(Spaces spaces, const ActionSpace& space, const std::vector<Example>& examples,
                 std::uint64_t seed) {
  std::vector<HostEpisode> episodes;
  for (const auto& [cells, mask, action] : examples) {
    episodes.push_back({{cells, mask, {.payload = action.payload, .summary = action.summary, .acted = 1}}});
    spaces.max_cells = std::max(spaces.max_cells, static_cast<int>(cells.size()));
  }
  spaces.horizon = 1;
  Replay replay(spaces, space,
                {.batch_episodes = kBatchExamples, .replay_episodes = static_cast<int>(episodes.size())},
                per_learner(Device::cpu(), std::vector{seed}));
  replay.assign(0, episodes);
  return replay;
}

}  // namespace

std::vector<float> imitate(const Spaces& spaces, const Architecture& architecture,
                           const std::vector<float>& weights, const std::vector<Example>& examples,
                           std::uint64_t seed, int updates) {
  if (examples.empty()) throw InputError("there is no turn to imitate");
  const ActorCritic model(Device::cpu(), spaces, architecture);
  if (model.state_size() > 0)
    throw InputError(
        "pre-training imitates single turns, so it cannot teach a network with memory; leave out --pretrain");
  require_few_payloads(model.space(), "pre-training");
  const Replay replay = as_replay(spaces, model.space(), examples, seed);
  const Tensor all = Tensor::from_host(Device::cpu(), {model.parameters().size()}, weights);
  const Tensor actor = model.actor_part(all);
  const Adam adam(actor, {kAdam});

  const Recording update(Device::cpu(), [&] {
    const Batch batch = replay.sample();
    const Actions actions(model, batch);
    const Tensor w = variable(actor);
    const Sum log_pi = actions.log_pi(model({batch.observation, batch.payload_rows, w}).heads);
    const Tensor entropy = actions.entropy(probability(log_pi), log_pi);
    const Tensor loss = -sum(dot(actions.taken(), log_pi)) - kEntropyWeight * entropy;
    adam.step({gradients({loss}, {w}).front()});
  });
  for (int i = 0; i < updates; ++i) update.replay();
  return all.to_host();
}

}  // namespace acerlab::rl
