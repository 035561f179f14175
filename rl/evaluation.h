// Evaluates policies on greedy test episodes. A learner is one of several models that are run side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "rl/actor_critic.h"
#include "rl/environment.h"
#include "rl/policy.h"

namespace acerlab::rl {

struct Statistics {
  float mean;
};

/// Statistics over one learner's test episodes.
struct Evaluation {
  Statistics success, reward, turns;
  std::vector<Score> episodes;
};

/// Receives the actions of every test episode. Each learner's episodes arrive in increasing order.
using EpisodeCallback = std::function<void(int learner, int episode, std::span<const Action> actions)>;

/// Each learner in `weights` plays test episodes 0 to `episodes` − 1 of its seed, on the weights' device.
std::vector<Evaluation> evaluate(const Environment& environment, const ActorCritic& model,
                                 const Tensor& weights, const Tensor& seeds, int episodes,
                                 const EpisodeCallback& on_episode = {});

/// Each policy plays test episodes 0 to `episodes` − 1 of its seed. All policies must have the same algorithm
/// and architecture.
std::vector<Evaluation> evaluate(Device device, const Environment& environment,
                                 const std::vector<Policy>& policies, const std::vector<std::uint64_t>& seeds,
                                 int episodes, const EpisodeCallback& on_episode = {});

}  // namespace acerlab::rl
