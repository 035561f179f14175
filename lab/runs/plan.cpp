#include "lab/runs/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/error.h"
#include "lab/migration/migration.h"
#include "lab/runs/training_loop.h"
#include "lab/runs/warm_start.h"
#include "lab/tasks/domain_files.h"

namespace acerlab::lab {
namespace {

/// Returns the config of a resumed run. `given` may repeat the saved settings, but it may only change the
/// hardware and the length, or add seeds.
Config resumed_config(const RunFolder& folder, Settings given) {
  std::error_code error;
  if (given.contains("out") && !equivalent(folder.path(), given.at("out").text(), error))
    throw InputError("a resumed run stays in its folder; leave out --out");
  Settings saved = folder.settings(/*to_train=*/true);
  const Config before = configure(saved);
  const auto refuse = [&](const std::string& name) {
    throw InputError(
        "{} differs from {}, and a resumed run can only change its length or gain seeds; leave it out",
        given.at(name).origin, folder.config().string());
  };
  if (given.contains("algo") && canonical(given.at("algo").text()) != before.training.algorithm)
    refuse("algo");
  for (const auto& [name, other] : {std::pair{"steps", "dialogues"}, {"dialogues", "steps"}}) {
    if (given.contains(name) && saved.contains(other))
      throw InputError("{} counts {}s; give its length in those, and leave out {}", folder.path().string(),
                       before.unit(), given.at(name).origin);
  }
  if (before.training.architecture.network == rl::NetworkKind::kModule) {
    for (const std::uint64_t seed : before.seeds()) {
      if (!given.contains("network") && exists(folder.policy(seed)))
        given["network"] = network(rl::Policy::read(folder.policy(seed)).architecture.graph);
    }
  }
  given.merge(saved);
  Config config = configure(given);
  // The run keeps copies of its input files. Naming files with the same contents is not a change.
  if (!domain_inputs(config).empty() && folder.holds_inputs_of(config) &&
      with_domain_copies(config, "").domains == with_domain_copies(before, "").domains)
    config.domains = before.domains;
  if (config.init_from && before.init_from && folder.holds_inputs_of(config))
    config.init_from = before.init_from;
  if (config.errors && before.errors && folder.holds_inputs_of(config)) config.errors = before.errors;
  if (config.pretraining.transcripts && before.pretraining.transcripts && folder.holds_inputs_of(config))
    config.pretraining.transcripts = before.pretraining.transcripts;
  Config common = config;
  common.episodes = before.episodes;
  common.steps = before.steps;
  common.per_seed.resize(std::min(config.per_seed.size(), before.per_seed.size()));
  for (const Setting& setting : all_settings()) {
    if (setting.effect != Setting::Effect::kSpeed && setting.get(common).text() != setting.get(before).text())
      refuse(setting.name);
  }
  return config;
}

/// Throws InputError if the folder has a seed that the config lacks, whose rows metrics.csv would lose.
void require_all_seeds(const RunFolder& folder, const Config& config) {
  const std::vector<std::uint64_t> planned = config.seeds();
  for (const std::uint64_t seed : folder.begun_seeds()) {
    if (std::ranges::binary_search(planned, seed)) continue;
    throw InputError("{} is not among the seeds of {}; put that back, or move the seed away",
                     folder.of_seed(seed).path().string(), folder.config().string());
  }
}

/// By default epsilon decays over the whole run. If the length changes, this keeps the original schedule.
void keep_exploration(Config& config, SeedGroup& seeds) {
  int planned = 0;
  for (const SeedRun& seed : seeds) {
    for (const auto& record : {seed.result, seed.checkpoint, seed.policy}) {
      const int own = record ? planned_length(record->settings) : 0;
      if (own > 0 && (planned == 0 || own < planned)) planned = own;
    }
  }
  if (planned == 0 || planned == config.episodes || config.steps) return;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    config.per_seed[i].epsilon_episodes = config.per_seed[i].epsilon_episodes.value_or(planned);
    seeds[i].config.per_seed = {config.per_seed[i]};
  }
}

/// Throws InputError if only some seeds have lost their checkpoints; time.json shows that a seed had one. If
/// all the checkpoints are gone, the user is assumed to want to start over.
void require_checkpoints(const SeedGroup& seeds) {
  if (std::ranges::none_of(seeds, [](const SeedRun& seed) { return seed.checkpoint && !seed.result; }))
    return;
  for (const auto& [config, folder, result, checkpoint, policy, variant] : seeds) {
    if (result || checkpoint || !exists(folder.time())) continue;
    throw InputError(
        "{} is missing, though other seeds have theirs; restore it, or delete {} to train that seed again",
        folder.checkpoint().string(), folder.path().string());
  }
}

std::vector<std::string> describe_start(const SeedGroup& seeds) {
  const auto finished = std::ranges::count_if(seeds, &SeedRun::finished);
  const auto anew =
      std::ranges::count_if(seeds, [](const SeedRun& seed) { return !seed.finished() && !seed.checkpoint; });
  std::vector<std::string> notes;
  if (finished > 0) notes.push_back(fmt::format("{} finished before, and kept", counted(finished, "seed")));
  if (anew > 0)
    notes.push_back(
        fmt::format("{} with no checkpoint, and so trained from the start", counted(anew, "seed")));
  return notes;
}

}  // namespace

RunPlan::RunPlan(const Settings& asked, const std::function<Settings(const Settings&)>& defaults)
    : given(asked) {
  if (asked.contains("config")) merge_defaults(given, migration::upgraded_config(asked.at("config").text()));
  if (asked.contains("resume")) {
    resumed = RunFolder::reopen(asked.at("resume").text());
    config = resumed_config(*resumed, given);
    given.merge(resumed->settings());
    require_all_seeds(*resumed, config);
    for (const Config& own : config.each_seed()) seeds.push_back({own, resumed->of_seed(own.seed)});
    look_up(seeds);
    keep_exploration(config, seeds);
    for (const SeedRun& seed : seeds) seed.require_consistent();
    require_checkpoints(seeds);
    notes = describe_start(seeds);
  } else {
    Settings from_file = given;
    std::erase_if(from_file, [&](const auto& entry) { return asked.contains(entry.first); });
    given.merge(warm_defaults(given));
    if (defaults) given.merge(defaults(given));
    config = configure(given);
    for (const Config& own : config.each_seed()) seeds.push_back({own, SeedFolder("")});
    if (const auto lost = overruled_in_preset(config, from_file); asked.contains("preset") && !lost.empty())
      notes.push_back(fmt::format("{} overrules --preset {} in {}; delete those there to have the preset's",
                                  asked.at("config").text(), asked.at("preset").text(),
                                  fmt::join(lost, ", ")));
  }
  stop = std::min(number_or(asked, "stop-after", kNotNegative, config.length()), config.length());
  require_whole_steps(config, "--stop-after", stop);
  if (const int played = std::ranges::min(seeds, {}, &SeedRun::played).played(); stop < played)
    asked.at("stop-after")
        .refuse(fmt::format("more than the {} played so far", counted(played, config.unit())));
  checkpoint_interval = checkpoint_seconds(asked);
}

void RunPlan::trace_network(const rl::Spaces& spaces) {
  lab::trace_network(config, spaces);
  for (SeedRun& seed : seeds) {
    seed.config.training.architecture = config.training.architecture;
    if (config.training.architecture.network == rl::NetworkKind::kModule) seed.require_consistent();
  }
}

void RunPlan::require_policies(const rl::Spaces& spaces) const {
  for (const auto& [own, folder, result, checkpoint, policy, variant] : seeds) {
    if (!result) continue;
    if (!exists(folder.policy()) || (policy && policy->played < result->played))
      throw InputError(
          "{} is missing, or is not the finished one; restore it, or delete {} to train that seed again",
          folder.policy().string(), folder.result().string());
    rl::Policy::read(folder.policy(), spaces);
  }
}

void RunPlan::extend(const RunFolder& folder) const {
  Config saved = configure(folder.settings());
  const std::string before = config_text(saved);
  saved.episodes = config.episodes;
  saved.steps = config.steps;
  saved.per_seed = config.per_seed;
  if (config_text(saved) != before) folder.fill(saved);
  for (const SeedRun& seed : seeds) create_directory(folder.of_seed(seed.config.seed).path());
}

}  // namespace acerlab::lab
