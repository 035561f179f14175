#include "lab/runs/own_environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "rl/algorithm.h"

namespace acerlab::lab {
namespace {

/// The largest discounted return, up or down, from any step of some episodes with random actions.
double largest_return(const rl::HostEnvironment& environment, double discount) {
  constexpr int kSteps = 4000, kLongestEpisode = 500;
  const rl::Spaces& spaces = environment.spaces();
  const auto episodes = environment.open(Device::cpu(), 1, 1);
  const auto one = [](auto value) { return Tensor::filled(Device::cpu(), {1}, value); };
  kernels::Random random(0, rl::Purpose::kBaseline, 0);
  double largest = 0;
  for (int steps = 0, number = 0; steps < kSteps; ++number) {
    rl::TimeStep now = episodes->reset(one(std::uint64_t{0}), one(number), rl::Purpose::kBaseline);
    std::vector<float> rewards;
    for (bool over = false; !over && std::ssize(rewards) < std::min(kLongestEpisode, spaces.horizon);
         ++steps) {
      const std::vector<float> mask = now.mask.to_host();
      rl::Action action{};
      do action.summary = random.below(static_cast<int>(mask.size()));
      while (mask[action.summary] == 0);
      for (std::size_t slot = 0; slot < spaces.payload_slots.size(); ++slot)
        action.payload |= static_cast<std::uint64_t>(random.below(2)) << slot;
      now = episodes->step(one(action));
      const rl::Outcome outcome = now.outcome.to_host<rl::Outcome>().front();
      rewards.push_back(outcome.reward);
      over = outcome.status != rl::Status::kRunning;
    }
    for (double total = 0; !rewards.empty(); rewards.pop_back())
      largest = std::max(largest, std::abs(total = rewards.back() + discount * total));
  }
  return largest;
}

/// It brings the largest return near to kReturn. As a power of two it seldom depends on the draws.
double reward_scale_for(const rl::HostEnvironment& environment, double discount) {
  constexpr double kReturn = 4;
  const double largest = largest_return(environment, discount);
  return largest > 0 ? std::exp2(std::clamp(std::round(std::log2(kReturn / largest)), -60.0, 60.0)) : 1;
}

}  // namespace

Settings defaults_on(const rl::HostEnvironment& environment, const Settings& given) {
  // Every step waits for the host, which gains nothing from a GPU. Python would gain nothing from threads
  // either. Test episodes may be long.
  Settings defaults{{"device", "cpu"}, {"threads", 1}, {"eval-dialogues", 10}};
  const Config usual = configure(only(given, options_named({"algo"})));
  if (rl::algorithm_named(usual.training.algorithm).has(rl::Feature::kTraces))
    defaults["preset"] = "gymnasium";

  Settings own = only(given, options_named({"algo", "preset", "seeds", "discount", "reward-scale"}));
  own.insert(defaults.begin(), defaults.end());
  const Config config = configure(own);
  if (config.preset == Preset::kGymnasium && !given.contains("reward-scale"))
    defaults["reward-scale"] = reward_scale_for(environment, config.per_seed.front().learner.acer.discount);

  // A step of a vector environment plays more segments, and learns from as many more. Past a few rows that is
  // in larger batches, since hundreds of updates with no new data diverge.
  const int width = environment.width();
  if (width == 0 || !setting("dialogues-per-step").applies(config)) return defaults;
  const auto whole_steps = [width](int segments) { return kernels::round_up(segments, width); };
  defaults["dialogues-per-step"] = whole_steps(config.training.episodes_per_step);
  defaults["dialogues"] = kernels::round_up(config.dialogues, whole_steps(config.training.episodes_per_step));
  if (!setting("updates").applies(config)) return defaults;
  constexpr int kMostRounds = 8;
  const int rounds = std::min(width, kMostRounds), batch = config.training.batch_episodes;
  defaults["updates"] = rounds * config.training.updates_per_step;
  if (!given.contains("replay-dialogues"))
    defaults["batch-dialogues"] = std::min(batch * width / rounds, config.training.replay_episodes);
  return defaults;
}

rl::HostEnvironment suited(const rl::HostEnvironment& environment, const Config& config,
                           const Settings& given) {
  if (const Settings task = only(given, task_options()); !task.empty())
    throw InputError(task.begin()->second.origin +
                     " is for dialogues; leave it out, and give a Gymnasium environment its own settings "
                     "when you make it");
  if (!config.gymnasium)
    throw InputError("the environment has no name; give it one as the setting gymnasium");
  if (config.pretraining.wanted()) throw InputError("--pretrain imitates dialogues; leave it out");
  const rl::Algorithm& algorithm = rl::algorithm_named(config.training.algorithm);
  if (algorithm.runs_on_host())
    throw InputError(algorithm.name +
                     " is for dialogues; give an algorithm on the engine, such as acer or dqn");
  if (environment.width() > 0 && algorithm.engine.heads == rl::HeadSet::kPolicy)
    throw InputError(algorithm.name +
                     " has no critic, and needs whole episodes; give it a single environment");
  if (environment.width() > 0 && config.training.episodes_per_step % environment.width() != 0)
    throw InputError(
        "the vector environment plays {} segments at once; give a multiple of that a step, not {}",
        environment.width(), config.training.episodes_per_step);
  return environment.in_segments(config.segment_steps);
}

std::string describe(const rl::HostEnvironment& environment, const std::string& name) {
  const rl::Spaces& spaces = environment.spaces();
  const std::size_t slots = spaces.payload_slots.size();
  return fmt::format("{}: {}, {}{}; segments of up to {}", name, counted(spaces.cells.size(), "input"),
                     counted(spaces.summary_actions.size(), "action"),
                     slots > 0 ? " with " + counted(slots, "bit") : "", counted(spaces.segment, "step"));
}

}  // namespace acerlab::lab
