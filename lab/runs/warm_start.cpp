#include "lab/runs/warm_start.h"

#include <map>

#include "engine/error.h"
#include "lab/runs/run_folder.h"
#include "lab/tasks/dialogues.h"
#include "rl/transfer.h"

namespace acerlab::lab {
namespace {

std::string describe(const rl::Change& change) {
  const auto& [kind, kept, added, dropped] = change;
  std::string text = counted(kept, kind) + " kept";
  if (!added.empty()) text += "; new: " + rl::some_names(kind, added);
  if (!dropped.empty()) text += "; dropped: " + rl::some_names(kind, dropped);
  return text;
}

/// Loads the `init-from` policies, and returns lines that say which inputs and actions were kept or changed.
std::vector<std::string> take_weights(const Config& config, const rl::Spaces& spaces, rl::Trainer& trainer) {
  const RunFolder source = RunFolder::of_policies(*config.init_from);
  const std::vector<std::uint64_t> seeds = source.seeds_for(trainer.seeds());
  std::map<std::uint64_t, rl::Policy> policies;
  for (const std::uint64_t seed : seeds) {
    if (!policies.contains(seed)) policies[seed] = rl::Policy::read(source.policy(seed));
  }
  trainer.start_from([&](int learner) -> const rl::Policy& { return policies.at(seeds[learner]); });

  if (config.training.architecture.network == rl::NetworkKind::kShared)
    return {"all of the shared network kept"};
  std::vector<std::string> lines;
  for (const rl::Change& change : rl::changes(policies.at(seeds.front()).spaces, spaces)) {
    if (change.kept > 0 || !change.added.empty() || !change.dropped.empty())
      lines.push_back(describe(change));
  }
  return lines;
}

/// Keeps the saved hyperparameters and lowers the learning rate. A shared network (docs/shared-network.md)
/// may already be good on a new table, and the first updates at the full rate would undo that.
void add_fine_tuning(const Settings& saved, Settings& defaults) {
  constexpr float kSmaller = 10;
  const Config plain = configure(only(defaults, options_named({"algo", "preset"})));
  defaults["learning-rate"] = plain.per_seed.front().learner.adam.learning_rate / kSmaller;
  for (const char* const name :
       {"discount", "trace-lambda", "truncation", "entropy-weight", "reward-scale"}) {
    if (saved.contains(name)) defaults[name] = saved.at(name).items().front();
  }
}

}  // namespace

Settings warm_defaults(const Settings& given) {
  if (!given.contains("init-from")) return {};
  const RunFolder source = RunFolder::of_policies(given.at("init-from").text());
  const Settings saved_settings = exists(source.config()) ? source.settings() : Settings{};
  if (!saved_settings.empty() && &kind_of(saved_settings) != &kind_of(given))
    throw InputError("{} is a run on {}; give one on {} to start from", source.path().string(),
                     kind_of(saved_settings).name, kind_of(given).name);
  Settings defaults = inherited_task(given, saved_settings);
  if (given.contains("domain")) defaults.erase("domain-rules");

  const rl::Policy policy = rl::Policy::read(source.policy(source.seeds().front()));
  if (policy.arrays)
    throw InputError("{} is a run of {}, which has no network to start from; give a run that has one",
                     source.path().string(), policy.algorithm);
  const std::string& origin = given.at("init-from").origin;
  defaults["algo"] = given.contains("algo") ? given.at("algo") : Value(policy.algorithm).from(origin);
  const Config plain = configure({{"algo", defaults.at("algo")}});
  // Keep the saved preset, because the Q-values were learned with its discount and reward scale.
  if (plain.training.algorithm == policy.algorithm && saved_settings.contains("preset")) {
    defaults["preset"] = saved_settings.at("preset");
    if (&kind_of(saved_settings) != &kDialogueTask)
      defaults["reward-scale"] = saved_settings.at("reward-scale").items().front();
    if (policy.architecture.network == rl::NetworkKind::kShared) add_fine_tuning(saved_settings, defaults);
  }
  // Keep the saved observation scaling, because the first layer was trained on it.
  if (saved_settings.contains("gymnasium") && !given.contains("observation-shift") &&
      !given.contains("observation-scale")) {
    defaults.merge(only(saved_settings, options_named({"observation-shift", "observation-scale"})));
    if (policy.architecture.network == rl::NetworkKind::kFlat) defaults.try_emplace("observation-scale", 1);
  }
  const Config saved{.training = {.architecture = policy.architecture}};
  for (const char* const name : {"network", "hidden", "payload-head", "memory", "memory-units"}) {
    if (setting(name).applies(plain)) defaults[name] = setting(name).get(saved).from(origin);
  }
  if (policy.architecture.network == rl::NetworkKind::kModule) {
    defaults["network"] = network(policy.architecture.graph).from(origin);
    for (const auto& [name, value] : only(saved_settings, options_named({"memory", "memory-units"}))) {
      if (given.contains(name) && !given.contains("network") && given.at(name).text() != value.text())
        given.at(name).refuse(value.text() + ", as the saved module has");
      defaults[name] = value;
    }
  }
  return defaults;
}

std::vector<std::string> warm_start(const Config& config, const Task& task, rl::Trainer& trainer) {
  std::vector<std::string> lines;
  if (config.init_from) lines = take_weights(config, task.environment().spaces(), trainer);
  if (config.pretraining.wanted()) lines.push_back(task.pretrain(config, trainer));
  return lines;
}

}  // namespace acerlab::lab
