// Everything that decides a training run, and how it follows from the settings that were given.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "assistant/tables/choices.h"
#include "lab/settings/setting.h"
#include "rl/settings.h"
#include "sim/domains/random_tables.h"
#include "sim/model/settings.h"

namespace acerlab::lab {

/// The `format` of the config.toml that this version writes. A file without one has format 1.
inline constexpr int kConfigFormat = 2;
/// The default of the setting `domain-rules`, which makes all of the table reader's guesses.
inline constexpr int kCurrentDomainRules = 4;

struct Config {
  /// What may differ from seed to seed.
  struct Seed {
    rl::LearnerSettings learner;
    std::optional<int> epsilon_episodes;  ///< the whole run, if not given
  };

  /// What to imitate before training: nothing, the handcrafted policy or a file.
  struct Pretraining {
    bool wanted() const { return episodes > 0 || transcripts; }

    int episodes = 0;
    std::optional<std::string> transcripts;  ///< an absolute path
    int updates = 1000;
  };

  /// The seeds in order, each with its scalars and its schedule.
  std::vector<rl::LearnerSettings> learner_settings() const;
  std::vector<std::uint64_t> seeds() const;
  /// For each seed, the config of a run of that seed alone.
  std::vector<Config> each_seed() const;
  bool has_several_tables() const { return domains.size() > 1 || domains.front() == sim::kRandomTables; }
  const TaskKind& kind() const { return gymnasium ? kGymnasiumTask : kDialogueTask; }

  /// The unit of the budget. The length, `eval_every` and every count of what has been `played` are in this
  /// unit.
  std::string unit() const { return steps ? "step" : kind().episode; }
  int length() const { return steps.value_or(episodes); }
  /// Training can stop only at multiples of this.
  int granularity() const { return steps ? 1 : training.episodes_per_step; }

  std::string preset = "default";
  std::vector<std::string> domains{"restaurants"};  ///< built-in names, or absolute paths
  std::int64_t table_seed = 0;                      ///< of the domain `random`
  assistant::ColumnChoices columns;
  int domain_rules = kCurrentDomainRules;
  sim::Settings task;
  std::vector<int> envs{1};              ///< each takes the place of `task.env`
  std::optional<std::string> gymnasium;  ///< the name of an environment that takes the task's place
  int segment_steps = 20;                ///< of that environment
  std::optional<std::string> gymnasium_arguments;
  std::vector<float> observation_shift, observation_scale;  ///< of that environment, as in rl::Spaces
  std::optional<std::string> init_from;                     ///< an absolute path
  Pretraining pretraining;
  rl::Settings training;
  int episodes = 4000;
  std::optional<int> steps;  ///< of the environment; if it is set, it is the budget in place of `episodes`
  int eval_every = 200;
  int eval_episodes = 200;
  std::int64_t seed = 0;
  std::vector<Seed> per_seed{Seed{}};
  std::string device = "auto";
  kernels::Kernels kernels = kernels::Kernels::kTuned;
  std::optional<int> threads;
};

/// The name of the policy that ships. It stands wherever the folder of a run can.
inline constexpr const char* kGeneralPolicy = "general";

/// TOML's integers are signed, and the last seed of a run must be one too.
inline constexpr Range kSeeds{0, 1e15};
inline constexpr Range kLearnerCounts{1, 65535};
inline constexpr Range kTestEpisodes{1, 1e7};

/// The algorithm's defaults, changed by the preset and then by those of `given` that are settings. A bad
/// value, values that cannot work together, and a setting that the algorithm does not read are an InputError.
Config configure(Settings given);

/// Those of `given` that gave `config` another value than its preset would have, where presets differ.
std::vector<std::string> overruled_in_preset(const Config& config, const Settings& given);

/// For each of these seeds, the scalars in which the config's seeds differ, such as "truncation 5.0".
std::vector<std::string> differences(const Config& config, const std::vector<std::uint64_t>& seeds);

/// An InputError unless `played`, the value of `name`, is a whole number of training steps.
void require_whole_steps(const Config& config, const std::string& name, int played);

/// The file's settings, with its `format` if it has one. A domain file or a run is named from the folder of
/// this one. Bad TOML, an unknown key or a value of the wrong type is an InputError that names the line.
Settings read_config(const std::filesystem::path& path);
/// The same for a reader that will not train: an algorithm that this program lacks gives way to its stand-in.
Settings read_config_of_policies(const std::filesystem::path& path);

/// Every setting, as TOML that reads back to the same bits.
std::string config_text(const Config& config);

}  // namespace acerlab::lab
