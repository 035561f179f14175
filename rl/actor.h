// Playing episodes with a policy.
#pragma once

#include <memory>
#include <vector>

#include "rl/actor_critic.h"
#include "rl/replay.h"

namespace acerlab::rl {

using kernels::Score;

/// What sets training apart from testing.
struct Practice {
  Tensor exploration;  ///< Exploration [learners, 1, 1]
  Acting acting;
  const Replay& replay;
};

/// Which episodes to play: u64 and i32 [learners, 1, 1], as for Episodes::reset.
struct Casting {
  Tensor seeds, first;
};

/// The likeliest allowed Action for each row.
Tensor greedy_actions(const ActorCritic& model, const Tensor& weights, const SparseRows& observation,
                      const Tensor& mask);

/// Whether `play` would play these episodes in one launch, given a network that suits that.
bool prefers_rollouts(Device device, const Episodes& episodes);

/// Plays a batch of episodes to their ends, and returns each one's Score. With `practice` they are training
/// episodes, which explore and go into replay; without, greedy test episodes.
///
/// With the tuned kernels that is one launch, if the environment can roll episodes out and the network is not
/// wide. Otherwise it is five launches a turn. In a recording the turns are unrolled to the horizon, and
/// those after the last ending find no live rows. `taken` gets each turn's Action tensor, which means nothing
/// in the rows of episodes that were over.
Tensor play(const ActorCritic& model, const Tensor& weights, Episodes& episodes, int horizon,
            const Casting& casting, const Practice* practice = nullptr, std::vector<Tensor>* taken = nullptr);

}  // namespace acerlab::rl
