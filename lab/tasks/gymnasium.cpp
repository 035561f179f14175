#include "lab/tasks/gymnasium.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "lab/settings/fingerprint.h"
#include "lab/tasks/noise.h"
#include "lab/tasks/probe.h"
#include "rl/algorithm.h"

namespace acerlab::lab {
namespace {

/// Scales the defaults for a vector environment, which collects `width` times the data per training step.
/// Beyond kMostRounds, it enlarges the batches instead of adding updates, since many updates without new data
/// diverge.
void adapt_to_width(int width, const Config& config, const Settings& given, Settings& defaults) {
  if (width == 0 || !setting("dialogues-per-step").applies(config)) return;
  const int minibatches = setting("minibatches").applies(config) ? config.training.minibatches : 1;
  const int step = kernels::round_up(config.training.episodes_per_step, std::lcm(width, minibatches));
  defaults["dialogues-per-step"] = step;
  if (!given.contains("steps")) defaults["dialogues"] = kernels::round_up(config.episodes, step);
  if (!setting("updates").applies(config)) return;
  constexpr int kMostRounds = 8;
  const int rounds = std::min(width, kMostRounds), batch = config.training.batch_episodes;
  defaults["updates"] = rounds * config.training.updates_per_step;
  if (!given.contains("replay-dialogues"))
    defaults["batch-dialogues"] = std::min(batch * width / rounds, config.training.replay_episodes);
}

rl::HostEnvironment configured(const rl::HostEnvironment& environment, const Config& config) {
  if (!config.gymnasium)
    throw InputError("the environment has no name; give it one as the setting gymnasium");
  if (const std::string saved = config.gymnasium_arguments.value_or(environment.arguments);
      saved != environment.arguments)
    throw InputError("the run was made on an environment with {}; give that environment",
                     difference_of_arguments(saved, environment.arguments));
  if (const rl::NetworkKind network = config.training.architecture.network;
      network != rl::NetworkKind::kFlat &&
      config.observation_shift.size() + config.observation_scale.size() > 0)
    throw InputError("{} takes its observations as they are; leave out their shift and scale",
                     network == rl::NetworkKind::kShared ? "the shared network" : "a module");
  const rl::Algorithm& algorithm = rl::algorithm_named(config.training.algorithm);
  if (algorithm.runs_on_host())
    throw InputError(algorithm.name +
                     " is for the simulator; give an algorithm on the engine, such as acer or dqn");
  if (environment.width() > 0 && algorithm.engine.heads == rl::HeadSet::kPolicy)
    throw InputError(algorithm.name +
                     " has no critic, and needs whole episodes; give it a single environment");
  if (environment.width() > 0 && config.training.episodes_per_step % environment.width() != 0)
    throw InputError(
        "the vector environment plays {} segments at once; give a multiple of that a step, not {}",
        environment.width(), config.training.episodes_per_step);
  return environment.in_segments(config.segment_steps)
      .scaled(config.observation_shift, config.observation_scale);
}

}  // namespace

GymnasiumTask::Defaults GymnasiumTask::defaults(const rl::HostEnvironment& environment,
                                                const Settings& given) {
  // The environment runs on the CPU, so a GPU gains nothing, and Python's GIL makes threads useless. Few test
  // episodes are played because they may be long.
  Settings defaults{{"device", "cpu"}, {"threads", 1}, {"eval-dialogues", 10}};
  Config plain =
      configure(only(given, options_named({"algo", "network", "memory", "memory-units", "payload-head"})));
  trace_network(plain, environment.spaces());
  const rl::Architecture& architecture = plain.training.architecture;
  if (rl::algorithm_named(plain.training.algorithm).has(rl::Feature::kTraces))
    defaults["preset"] = architecture.graph && architecture.graph->state_size() > 0 ? "memory" : "gymnasium";

  Settings own =
      only(given, options_named({"algo", "preset", "seeds", "discount", "reward-scale", "minibatches"}));
  own.insert(defaults.begin(), defaults.end());
  const Config config = configure(own);
  Probe probe(environment, config.per_seed.front().learner.acer.discount, environment.width());
  if ((config.preset == "gymnasium" || config.preset == "memory") && !given.contains("reward-scale"))
    defaults["reward-scale"] = probe.reward_scale();
  if (architecture.network != rl::NetworkKind::kModule && !given.contains("observation-shift") &&
      !given.contains("observation-scale")) {
    const auto [shifts, scales] = probe.observation_scaling(environment.lows, environment.highs);
    if (!shifts.empty()) defaults["observation-shift"] = shifts;
    if (!scales.empty()) defaults["observation-scale"] = scales;
  }
  adapt_to_width(environment.width(), config, given, defaults);
  return {defaults, probe.steps()};
}

std::vector<std::string> describe_probe(int steps) {
  if (steps == 0) return {};
  return {fmt::format("{} before training found the scales of the rewards and observations",
                      counted(steps, "random step"))};
}

GymnasiumTask::GymnasiumTask(const rl::HostEnvironment& environment, const Config& config)
    : id_(config.gymnasium.value_or("")),
      environment_(configured(environment, config)),
      noise_(noise_environment(environment_.spaces())) {}

std::string GymnasiumTask::name() const {
  std::string name = id_;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return name;
}

std::string GymnasiumTask::description() const {
  const rl::Spaces& spaces = environment_.spaces();
  const std::size_t slots = spaces.payload_slots.size();
  return fmt::format("{}: {}, {}{}; segments of up to {}", id_, counted(spaces.cells.size(), "input"),
                     counted(spaces.summary_actions.size(), "action"),
                     slots > 0 ? " with " + counted(slots, "bit") : "", counted(spaces.segment, "step"));
}

}  // namespace acerlab::lab
