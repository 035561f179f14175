// Everything that decides a training run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/settings.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::app {

enum class Preset { kDefault, kThesis, kTuned };

struct Config {
  /// What may differ from seed to seed.
  struct Learner {
    rl::Member member;
    std::optional<int> epsilon_dialogues;  ///< the whole run, if not given
  };

  /// What to imitate before training: nothing, the handcrafted policy or a file.
  struct Pretraining {
    bool wanted() const { return dialogues > 0 || transcripts; }

    int dialogues = 0;
    std::optional<std::string> transcripts;  ///< an absolute path
    int updates = 1000;
  };

  /// The seeds in order, each with its scalars and its schedule.
  std::vector<rl::Member> members() const;
  std::vector<std::uint64_t> seeds() const;
  /// For each seed, the config of a run of that seed alone.
  std::vector<Config> each_seed() const;
  /// What training counts.
  std::string unit() const { return gymnasium ? "segment" : "dialogue"; }

  Preset preset = Preset::kDefault;
  std::string domain = "restaurants";  ///< a built-in name, or an absolute path
  sim::ColumnChoices columns;
  sim::Settings task;
  std::optional<std::string> gymnasium;  ///< the name of an environment that takes the task's place
  int segment_steps = 20;                ///< of that environment
  std::optional<std::string> init_from;  ///< an absolute path
  Pretraining pretraining;
  rl::Settings training;
  int dialogues = 4000;
  int eval_every = 200;
  int eval_dialogues = 200;
  std::int64_t seed = 0;
  std::vector<Learner> learners{Learner{}};
  std::string device = "auto";
  Kernels kernels = Kernels::kTuned;
  std::optional<int> threads;
};

/// TOML's integers are signed, and the last seed of a run must be one too.
inline constexpr Range kSeeds{0, 1e15};
inline constexpr Range kLearnerCounts{1, 65535};
inline constexpr Range kTestDialogues{1, 1e7};

/// The algorithm's defaults, changed by the preset and then by the arguments that are settings. A bad value,
/// values that cannot work together, and a setting that the algorithm does not read are an InputError.
Config configure(const Arguments& arguments);

/// Those of `arguments` that gave `config` another value than its preset would have, where presets differ.
std::vector<std::string> overruled_in_preset(const Config& config, const Arguments& arguments);

/// Whether the value of --pretrain is a number of dialogues, and not a path.
bool is_count(const std::string& text);

/// An InputError if these are the settings of a run on a Gymnasium environment.
void require_dialogues(const Arguments& arguments);

/// An InputError unless `dialogues`, the value of `name`, is a whole number of training steps.
void require_whole_steps(const Config& config, const std::string& name, int dialogues);

/// A built-in domain's name as it is, or the absolute path of a domain file that is named from `folder`.
std::string locate_domain(const std::string& name_or_path, const std::string& folder);

}  // namespace acerlab::app
