#include "app/warm_start.h"

#include <fmt/format.h>

#include <map>

#include "app/run_folder.h"
#include "app/saved_task.h"
#include "engine/error.h"
#include "rl/transfer.h"

namespace acerlab::app {
namespace {

std::string describe(const rl::Change& change) {
  const auto& [kind, kept, added, dropped] = change;
  std::string text = counted(kept, kind) + " kept";
  if (!added.empty()) text += "; new: " + rl::some_names(kind, added);
  if (!dropped.empty()) text += "; dropped: " + rl::some_names(kind, dropped);
  return text;
}

/// Gives a line for each kind of name, on what was kept and what is new.
std::vector<std::string> warm_start(const Config& config, const rl::Spaces& spaces, rl::Trainer& trainer) {
  const RunFolder source = RunFolder::of_policies(*config.init_from);
  const std::vector<std::uint64_t> seeds = source.seeds_for(trainer.seeds());
  std::map<std::uint64_t, rl::Policy> policies;
  for (const std::uint64_t seed : seeds) {
    if (!policies.contains(seed)) policies[seed] = rl::Policy::read(source.policy(seed));
  }
  trainer.start_from([&](int learner) -> const rl::Policy& { return policies.at(seeds[learner]); });

  std::vector<std::string> lines;
  for (const rl::Change& change : rl::changes(policies.at(seeds.front()).spaces, spaces)) {
    if (change.kept > 0 || !change.added.empty() || !change.dropped.empty())
      lines.push_back(describe(change));
  }
  return lines;
}

}  // namespace

Arguments warm_defaults(const Arguments& given) {
  if (!given.contains("init-from")) return {};
  const RunFolder source = RunFolder::of_policies(given.at("init-from").text);
  const Arguments saved_settings = exists(source.config()) ? source.settings() : Arguments{};
  if (!saved_settings.empty() && saved_settings.contains("gymnasium") != given.contains("gymnasium")) {
    const auto kind = [](const Arguments& run) {
      return run.contains("gymnasium") ? "a Gymnasium environment" : "dialogues";
    };
    throw InputError(fmt::format("{} is a run on {}; give one on {} to start from", source.path().string(),
                                 kind(saved_settings), kind(given)));
  }
  Arguments defaults = inherited_task(given, saved_settings);
  if (given.contains("domain")) defaults.erase("domain-rules");

  const rl::Policy policy = rl::Policy::read(source.policy(source.seeds().front()));
  if (policy.arrays) {
    throw InputError(
        fmt::format("{} is a run of {}, which has no network to start from; give a run that has one",
                    source.path().string(), policy.algorithm));
  }
  const std::string& origin = given.at("init-from").origin;
  defaults["algo"] = given.contains("algo") ? given.at("algo") : Value{origin, policy.algorithm};
  const Config usual = configure({{"algo", defaults.at("algo")}});
  // Q was learned at the preset's discount and scale of rewards.
  if (usual.training.algorithm == policy.algorithm && saved_settings.contains("preset"))
    defaults["preset"] = saved_settings.at("preset");
  const Config saved{.training = {.architecture = policy.architecture}};
  for (const char* const name : {"hidden", "payload-head"}) {
    if (setting(name).applies(usual))
      defaults[name] = {origin, fmt::to_string(fmt::join(setting(name).get(saved), ","))};
  }
  return defaults;
}

std::vector<std::string> give_head_start(const Config& config, const rl::Spaces& spaces,
                                         const Pretrain& pretrain, rl::Trainer& trainer) {
  std::vector<std::string> lines;
  if (config.init_from) lines = warm_start(config, spaces, trainer);
  if (config.pretraining.wanted()) lines.push_back(pretrain(trainer));
  return lines;
}

}  // namespace acerlab::app
