#include "app/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/config_file.h"
#include "app/training_run.h"
#include "app/warm_start.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

/// The run's own settings. They may be given again but not changed, except where it runs, and for more
/// dialogues or seeds.
Config resumed_config(const RunFolder& folder, Arguments given) {
  std::error_code error;
  if (given.contains("out") && !equivalent(folder.path(), given.at("out").text, error)) {
    throw InputError("a resumed run stays in its folder; leave out --out");
  }
  Arguments saved = folder.settings();
  const Config before = configure(saved);
  const auto refuse = [&](const std::string& name) {
    throw InputError(
        fmt::format("{} differs from {}, and a resumed run can only gain dialogues or seeds; leave it out",
                    given.at(name).origin, folder.config().string()));
  };
  if (given.contains("algo") && canonical(given.at("algo").text) != before.training.algorithm) refuse("algo");
  given.merge(saved);
  Config config = configure(given);
  // The originals of the run's copies may be named again.
  if (!sim::domain_files(config.domain).empty() && folder.holds_inputs_of(config))
    config.domain = before.domain;
  if (config.init_from && before.init_from && folder.holds_inputs_of(config))
    config.init_from = before.init_from;
  if (config.pretraining.transcripts && before.pretraining.transcripts && folder.holds_inputs_of(config))
    config.pretraining.transcripts = before.pretraining.transcripts;
  Config common = config;
  common.dialogues = std::min(config.dialogues, before.dialogues);
  common.learners.resize(std::min(config.learners.size(), before.learners.size()));
  for (const Setting& setting : settings()) {
    if (setting.option.group != device_option().group && setting.get(common) != setting.get(before))
      refuse(setting.option.name);
  }
  return config;
}

/// metrics.csv would lose the rows of any other.
void require_all_seeds(const RunFolder& folder, const Config& config) {
  const std::vector<std::uint64_t> planned = config.seeds();
  for (const std::uint64_t seed : folder.begun_seeds()) {
    if (std::ranges::binary_search(planned, seed)) continue;
    throw InputError(fmt::format("{} is not among the seeds of {}; put that back, or move the seed away",
                                 folder.of_seed(seed).path().string(), folder.config().string()));
  }
}

/// Epsilon fell over the whole of the run that was planned, and does not rise again when that is made longer.
void keep_exploration(Config& config, std::vector<Trainee>& trainees) {
  int planned = config.dialogues;
  for (const Trainee& trainee : trainees) {
    for (const auto& record : {trainee.result, trainee.checkpoint, trainee.policy}) {
      if (const int own = record ? planned_dialogues(record->settings) : 0; own > 0)
        planned = std::min(planned, own);
    }
  }
  if (planned == config.dialogues) return;
  for (std::size_t i = 0; i < trainees.size(); ++i) {
    config.learners[i].epsilon_dialogues = config.learners[i].epsilon_dialogues.value_or(planned);
    trainees[i].config.learners = {config.learners[i]};
  }
}

/// time.json is written with the first checkpoint. If all are gone, the user means to start over.
void require_checkpoints(const std::vector<Trainee>& trainees) {
  if (std::ranges::none_of(trainees,
                           [](const Trainee& trainee) { return trainee.checkpoint && !trainee.result; }))
    return;
  for (const auto& [config, folder, result, checkpoint, policy] : trainees) {
    if (result || checkpoint || !exists(folder.time())) continue;
    throw InputError(fmt::format(
        "{} is missing, though other seeds have theirs; restore it, or delete {} to train that seed again",
        folder.checkpoint().string(), folder.path().string()));
  }
}

std::vector<std::string> describe_start(const std::vector<Trainee>& trainees) {
  const auto finished = std::ranges::count_if(trainees, &Trainee::finished);
  const auto anew = std::ranges::count_if(
      trainees, [](const Trainee& trainee) { return !trainee.finished() && !trainee.checkpoint; });
  std::vector<std::string> notes;
  if (finished > 0) notes.push_back(fmt::format("{} finished before, and kept", counted(finished, "seed")));
  if (anew > 0)
    notes.push_back(
        fmt::format("{} with no checkpoint, and so trained from the start", counted(anew, "seed")));
  return notes;
}

}  // namespace

Plan::Plan(const Arguments& flags, const Arguments& defaults) : given(flags) {
  if (flags.contains("config")) given.merge(read_config(flags.at("config").text));  // keeps the flags
  if (flags.contains("resume")) {
    resumed = RunFolder::reopen(flags.at("resume").text);
    config = resumed_config(*resumed, given);
    given.merge(resumed->settings());
    require_all_seeds(*resumed, config);
    for (const Config& own : config.each_seed()) trainees.push_back({own, resumed->of_seed(own.seed)});
    look_up(trainees);
    keep_exploration(config, trainees);
    for (const Trainee& trainee : trainees) trainee.require_consistent();
    require_checkpoints(trainees);
    notes = describe_start(trainees);
  } else {
    Arguments from_file = given;
    std::erase_if(from_file, [&](const auto& entry) { return flags.contains(entry.first); });
    given.merge(warm_defaults(given));
    given.insert(defaults.begin(), defaults.end());
    config = configure(given);
    for (const Config& own : config.each_seed()) trainees.push_back({own, SeedFolder("")});
    if (const auto lost = overruled_in_preset(config, from_file); flags.contains("preset") && !lost.empty()) {
      notes.push_back(fmt::format("{} overrules --preset {} in {}; delete those there to have the preset's",
                                  flags.at("config").text, flags.at("preset").text, fmt::join(lost, ", ")));
    }
  }
  stop = std::min(number_or(flags, "stop-after", kNotNegative, config.dialogues), config.dialogues);
  require_whole_steps(config, "--stop-after", stop);
  if (const int played = std::ranges::min(trainees, {}, &Trainee::played).played(); stop < played)
    flags.at("stop-after")
        .refuse(fmt::format("more than the {} played so far", counted(played, config.unit())));
  checkpoint_interval = checkpoint_seconds(flags);
}

void Plan::require_policies(const rl::Spaces& spaces) const {
  for (const auto& [own, folder, result, checkpoint, policy] : trainees) {
    if (!result) continue;
    if (!exists(folder.policy()) || (policy && policy->played < result->played)) {
      throw InputError(fmt::format(
          "{} is missing, or is not the finished one; restore it, or delete {} to train that seed again",
          folder.policy().string(), folder.result().string()));
    }
    rl::Policy::read(folder.policy(), spaces);
  }
}

void Plan::extend(const RunFolder& folder) const {
  Config saved = configure(folder.settings());
  const std::string before = config_text(saved);
  saved.dialogues = config.dialogues;
  saved.learners = config.learners;
  if (config_text(saved) != before) folder.fill(saved);
  for (const Trainee& trainee : trainees) create_directory(trainee.folder.path());
}

}  // namespace acerlab::app
