// Config holds everything that determines a training run, and `configure` builds it from the user's settings.
// docs/settings.md lists the settings, and docs/glossary.md defines run, preset, domain and segment.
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
/// The default of the setting `domain-rules`, which enables all of the table reader's heuristics.
inline constexpr int kCurrentDomainRules = 4;

struct Config {
  /// The hyperparameters that may differ between the seeds of a run.
  struct Seed {
    rl::LearnerSettings learner;
    std::optional<int> epsilon_episodes;     ///< the length of the epsilon decay; by default the whole run
    std::optional<std::uint64_t> loss_hash;  ///< not a setting: `hash_losses` (lab/runs/seed_run.h) finds it
  };

  /// Optional imitation learning before training, from the rule-based policy or from a file of transcripts.
  struct Pretraining {
    bool wanted() const { return episodes > 0 || transcripts; }

    int episodes = 0;
    std::optional<std::string> transcripts;  ///< an absolute path
    int updates = 1000;
  };

  std::vector<rl::LearnerSettings> learner_settings() const;
  std::vector<std::uint64_t> seeds() const;
  /// Returns one single-seed copy of this config per seed.
  std::vector<Config> each_seed() const;
  bool has_several_tables() const { return domains.size() > 1 || domains.front() == sim::kRandomTables; }
  const TaskKind& kind() const { return gymnasium ? kGymnasiumTask : world ? kWorldTask : kDialogueTask; }
  bool plays_segments() const { return gymnasium || world; }

  /// Returns the unit of the training budget. `length()`, `eval_every` and all `played` counts use it.
  std::string unit() const { return steps ? "step" : kind().episode; }
  int length() const { return steps.value_or(episodes); }
  /// Returns the number of budget units that are trained at once. Training stops only at its multiples.
  int granularity() const { return steps ? 1 : training.episodes_per_step; }

  std::string preset = "default";
  std::vector<std::string> domains{"restaurants"};  ///< built-in names, or absolute paths
  std::int64_t table_seed = 0;                      ///< seeds the tables of the domain `random`
  assistant::ColumnChoices columns;
  int domain_rules = kCurrentDomainRules;
  sim::Settings task;
  std::vector<int> envs{1};              ///< each overrides `task.env`
  std::optional<std::string> errors;     ///< the file that gives `task.recogniser`
  std::optional<std::string> gymnasium;  ///< the name of a Gymnasium environment to use instead of `task`
  int segment_steps = 20;                ///< the most steps in a segment, if the task plays those
  std::optional<std::string> gymnasium_arguments;
  std::vector<float> observation_shift, observation_scale;  ///< an input is (raw value - shift) / scale
  std::optional<std::string> world;                         ///< the name of a world to use instead of `task`
  std::optional<std::string> world_digest;
  std::vector<std::string> constants;  ///< each as "NAME=X"
  bool checks_world = false;
  std::optional<std::string> init_from;  ///< an absolute path
  Pretraining pretraining;
  rl::Settings training;
  int episodes = 4000;
  std::optional<int> steps;  ///< a budget in environment steps; if set, it replaces `episodes`
  kernels::Schedule schedule = kernels::Schedule::kInverseTime;
  std::optional<int> schedule_length;  ///< in the unit of the budget
  int eval_every = 200;
  int eval_episodes = 200;
  std::int64_t seed = 0;
  std::vector<Seed> per_seed{Seed{}};
  std::string device = "auto";
  kernels::Kernels kernels = kernels::Kernels::kTuned;
  std::optional<int> threads;
};

/// The name of the built-in pretrained policy. It is accepted wherever a run's folder is.
inline constexpr const char* kGeneralPolicy = "general";

/// The upper bound keeps the last seed of a run within TOML's signed integers.
inline constexpr Range kSeeds{0, 1e15};
/// Learners are indexed by a CUDA grid's y or z dimension, which is limited to 65535.
inline constexpr Range kLearnerCounts{1, 65535};
inline constexpr Range kTestEpisodes{1, 1e7};

/// Returns the value of the setting `network` that trains a module of your own.
Value network(rl::NetworkModule module);
/// Does the same for a module that has been traced already.
Value network(std::shared_ptr<const nn::Model> graph);

/// Traces the network for the task once, if it runs as a graph, so that every seed has the same one.
void trace_network(Config& config, const rl::Spaces& spaces);

/// Applies the preset and then `given` to the algorithm's defaults. Throws InputError for a bad value, for
/// values that conflict, and for a setting that the algorithm does not use.
Config configure(Settings given);

/// Returns the names in `given` that override a preset-dependent setting with a different value.
std::vector<std::string> overruled_in_preset(const Config& config, const Settings& given);

/// Returns, per seed, the hyperparameters that vary across the run's seeds, such as "truncation 5.0".
std::vector<std::string> differences(const Config& config, const std::vector<std::uint64_t>& seeds);

/// Throws InputError unless `played`, the value of the option `name`, is a multiple of `granularity()`.
void require_whole_steps(const Config& config, const std::string& name, int played);

/// Reads a TOML file of settings, including its `format` if it has one. Relative paths start from the file's
/// folder. Throws InputError, naming the line, for bad TOML, an unknown key or a value of the wrong type.
Settings read_config(const std::filesystem::path& path);
/// Reads a run's config.toml in order to load its policies. If this program lacks the run's algorithm, the
/// built-in one that the file names as `stand_in` is used instead.
Settings read_config_of_policies(const std::filesystem::path& path);

/// Returns every setting as TOML that reads back to exactly the same values.
std::string config_text(const Config& config);

}  // namespace acerlab::lab
