// Plays episodes with a policy. docs/glossary.md explains learners, recordings and tuned kernels.
#pragma once

#include <optional>
#include <vector>

#include "kernels/rollout.h"
#include "rl/acting_pass.h"
#include "rl/actor_critic.h"
#include "rl/replay.h"

namespace acerlab::rl {

using kernels::Tally;

/// The extra inputs of training episodes: exploration settings, and a replay buffer to store them in.
struct TrainingHooks {
  Tensor exploration;  ///< Exploration [learners, 1, 1]
  Acting acting;
  const Replay& replay;
  ActingPass* pass = nullptr;  ///< optional: one that lasts from call to call, as segments with memory need
};

/// Each learner's seed (u64) and first episode number (i32), which fix its draws. Both are [learners, 1, 1].
struct EpisodeKeys {
  Tensor seeds, first;
};

/// Returns the most probable allowed Action for each row.
Tensor greedy_actions(const ActionSpace& space, const Heads& heads, const Tensor& mask);

/// Returns whether `play` would run these episodes in a single kernel launch, given a supported network.
bool prefers_rollouts(Device device, const Episodes& episodes);

/// Returns the policy's arguments for that single launch, less `scores`, or nothing if it is unsupported.
std::optional<kernels::Rollout> as_rollout(const ActorCritic& model, const Tensor& weights,
                                           const Episodes& episodes, int horizon, const EpisodeKeys& keys,
                                           const TrainingHooks* training);

/// Plays a batch of episodes to their ends, and returns each one's totals as a Tally. With `training` they
/// explore and are stored in replay; without it they are greedy test episodes.
///
/// With the tuned kernels this is one launch, if the environment supports that and the network is not wide.
/// Otherwise it is five launches per turn, which a recording unrolls to the horizon; turns after the last
/// episode ends do no work. `taken` receives each turn's Actions, which are undefined for finished episodes.
Tensor play(const ActorCritic& model, const Tensor& weights, Episodes& episodes, int horizon,
            const EpisodeKeys& keys, const TrainingHooks* training = nullptr,
            std::vector<Tensor>* taken = nullptr);

}  // namespace acerlab::rl
