#include "rl/evaluation.h"

#include <optional>

#include "engine/ops.h"
#include "engine/phase.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "rl/actor.h"
#include "rl/algorithm.h"
#include "rl/host_group.h"
#include "rl/per_learner.h"

namespace acerlab::rl {
namespace {

/// The maximum number of episodes that one policy plays in parallel, which bounds the memory.
constexpr int kMostAtOnce = 256;
/// A recording has launches for every turn up to the horizon, so longer episodes are played op by op.
constexpr int kMostUnrolled = 64;

/// Calls `on_episode` for the first `count` rows of a batch whose row 0 is episode number `first`.
void show(const EpisodeCallback& on_episode, const Tensor& scores, const std::vector<Tensor>& taken,
          int first, int count) {
  const std::vector<Tally> ends = scores.to_host<Tally>();
  std::vector<std::vector<Action>> actions(ends.size());
  for (int turn = 0; turn < std::ssize(taken); ++turn) {
    for (std::size_t i = 0; const Action action : taken[turn].to_host<Action>()) {
      if (static_cast<float>(turn) < ends[i].turns) actions[i].push_back(action);
      ++i;
    }
  }
  for (int learner = 0; learner < scores.learners(); ++learner) {
    for (int row = 0; row < count; ++row)
      on_episode(learner, first + row, actions[learner * scores.rows() + row]);
  }
}

std::vector<Evaluation> summarise(const Tensor& scores) {
  const std::vector<Tally> all = scores.to_host<Tally>();
  std::vector<Evaluation> result;
  for (auto first = all.begin(); first != all.end(); first += scores.rows()) {
    const auto over = [&](float Tally::*field) {
      double total = 0;
      for (const Tally& tally : std::span(first, scores.rows())) total += tally.*field;
      return Statistics{static_cast<float>(total / scores.rows())};
    };
    result.push_back({over(&Tally::success), over(&Tally::reward), over(&Tally::turns)});
    for (const Tally& tally : std::span(first, scores.rows()))
      result.back().episodes.push_back({tally.success, tally.reward, tally.turns});
  }
  return result;
}

}  // namespace

std::vector<Evaluation> evaluate(const Environment& environment, const ActorCritic& model,
                                 const Tensor& weights, const Tensor& seeds, int episodes,
                                 const EpisodeCallback& on_episode) {
  const Phase phase("evaluate");
  const Device device = weights.device();
  const int width = kernels::ceil_div(episodes, kernels::ceil_div(episodes, kMostAtOnce));
  const std::unique_ptr<Episodes> batch = environment.open(device, seeds.learners(), width);
  const EpisodeKeys keys{seeds, Tensor::filled(device, seeds.shape(), 0)};
  Tensor latest;
  std::vector<Tensor> taken;
  const auto round = [&] {
    taken.clear();
    latest = play(model, weights, *batch, environment.spaces().horizon, keys, nullptr,
                  on_episode ? &taken : nullptr);
    launch(device, kernels::CountEpisodes{latest.in<Tally>(), keys.first.out<int>()});
  };
  std::optional<Recording> recording;
  if (environment.recordable() && environment.spaces().horizon <= kMostUnrolled &&
      !prefers_rollouts(device, *batch))
    recording.emplace(device, round);

  const Tensor scores = Tensor::empty<Tally>(device, seeds.shape().with(kRows, episodes));
  for (int first = 0; first < episodes; first += width) {
    recording ? recording->replay() : round();
    batch->require_sound(seeds);
    const int count = std::min(width, episodes - first);
    copy_into(slice(scores, kRows, first, first + count), slice(latest, kRows, 0, count));
    if (on_episode) show(on_episode, latest, taken, first, count);
  }
  return summarise(scores);
}

std::vector<Evaluation> evaluate(Device device, const Environment& environment,
                                 const std::vector<Policy>& policies, const std::vector<std::uint64_t>& seeds,
                                 int episodes, const EpisodeCallback& on_episode) {
  std::vector<Evaluation> result;
  const int together = device.is_cuda() ? static_cast<int>(policies.size()) : 1;
  for (int first = 0; first < std::ssize(policies); first += together) {
    const EpisodeCallback own = [&](int learner, int episode, std::span<const Action> actions) {
      on_episode(first + learner, episode, actions);
    };
    if (policies[first].arrays) {
      if (device.is_cuda()) refuse_gpu(policies[first].algorithm);
      result.push_back(summarise(test_on_host(environment, policies[first], seeds.at(first), episodes,
                                              on_episode ? own : on_episode))
                           .front());
      continue;
    }
    const ActorCritic model(device, environment.spaces(), policies[first].architecture);
    std::vector<float> weights;
    std::vector<std::uint64_t> own_seeds;
    for (int i = first; i < first + together; ++i) {
      weights.insert(weights.end(), policies[i].weights.begin(), policies[i].weights.end());
      own_seeds.push_back(seeds.at(i));
    }
    const auto found = evaluate(environment, model,
                                Tensor::from_host(device, {together, 1, model.parameters().size()}, weights),
                                per_learner(device, own_seeds), episodes, on_episode ? own : on_episode);
    result.insert(result.end(), found.begin(), found.end());
  }
  return result;
}

}  // namespace acerlab::rl
