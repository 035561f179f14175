// Playing episodes with a policy.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/rollout.h"
#include "rl/actor_critic.h"
#include "rl/replay.h"

namespace acerlab::rl {

using kernels::Tally;

/// What training episodes have that test episodes do not: exploration, and a replay to store them in.
struct TrainingHooks {
  Tensor exploration;  ///< Exploration [learners, 1, 1]
  Acting acting;
  const Replay& replay;
};

/// The seed, and the number of the first episode, from which each learner's random draws come. They are u64
/// and i32 [learners, 1, 1].
struct EpisodeKeys {
  Tensor seeds, first;
};

/// The likeliest allowed Action for each row.
Tensor greedy_actions(const ActorCritic& model, const Tensor& weights, const SparseRows& observation,
                      const Tensor& mask);

/// Whether `play` would play these episodes in one launch, given a network that suits that.
bool prefers_rollouts(Device device, const Episodes& episodes);

/// The agent's side of that launch, without its scores, or nothing if `play` would go turn by turn.
std::optional<kernels::Rollout> as_rollout(const ActorCritic& model, const Tensor& weights,
                                           const Episodes& episodes, int horizon, const EpisodeKeys& keys,
                                           const TrainingHooks* training);

/// Plays a batch of episodes to their ends, and returns each one's Tally. With `training` they are training
/// episodes, which explore and go into replay; without, greedy test episodes.
///
/// With the tuned kernels that is one launch, if the environment can roll episodes out and the network is not
/// wide. Otherwise it is five launches a turn. In a recording the turns are unrolled to the horizon, and
/// those after the last ending find no live rows. `taken` gets each turn's Action tensor, which means nothing
/// in the rows of episodes that were over.
Tensor play(const ActorCritic& model, const Tensor& weights, Episodes& episodes, int horizon,
            const EpisodeKeys& keys, const TrainingHooks* training = nullptr,
            std::vector<Tensor>* taken = nullptr);

}  // namespace acerlab::rl
