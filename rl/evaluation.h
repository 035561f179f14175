// Greedy test episodes.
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

/// Over the episodes of one learner.
struct Evaluation {
  Statistics success, reward, turns;
};

/// Is shown the actions of every episode that was scored, each learner's episodes in rising order.
using EpisodeCallback = std::function<void(int learner, int episode, std::span<const Action> actions)>;

/// Each learner of `weights` plays the test episodes 0 to `episodes` − 1 of its seed, on their device.
std::vector<Evaluation> evaluate(const Environment& environment, const ActorCritic& model,
                                 const Tensor& weights, const Tensor& seeds, int episodes,
                                 const EpisodeCallback& on_episode = {});

/// Each policy plays the test episodes 0 to `episodes` − 1 of its seed. They share one algorithm and
/// one architecture.
std::vector<Evaluation> evaluate(Device device, const Environment& environment,
                                 const std::vector<Policy>& policies, const std::vector<std::uint64_t>& seeds,
                                 int episodes, const EpisodeCallback& on_episode = {});

}  // namespace acerlab::rl
