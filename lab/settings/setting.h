// The description of a setting. Command-line flags, TOML keys, Python keywords and docs/settings.md are all
// generated from it. table.cpp declares the settings, and task_kind.h the kinds of task.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/error.h"
#include "lab/settings/task_kind.h"
#include "lab/settings/value.h"

namespace acerlab::rl {
struct Algorithm;
}

namespace acerlab::lab {

struct Config;

/// A named argument of a function or command. Some, such as `out`, are not settings.
struct Option {
  std::string name;
  std::string placeholder;  ///< the value's name in --help, such as "N"; empty for a boolean flag
  std::string help;
  Type type = placeholder.empty() ? Type::kSwitch : Type::kText;
  std::string default_text;  ///< the default value as shown in --help
  bool takes_list = false;
  std::string heading = "Options";  ///< the section of --help and config.toml that lists it
  std::string alias;                ///< an alternative name, worded for a task that plays segments
};
using Options = std::vector<Option>;

/// An option that a run stores in its config.toml.
struct Setting : Option {
  /// What the setting affects.
  enum class Effect {
    kLearning,  ///< the learned weights
    kScores,    ///< only when and how the weights are evaluated
    kDefaults,  ///< only the defaults of other settings
    kSpeed,     ///< only how the computation is executed, so a resumed run may change it
  };

  bool belongs_to(const TaskKind& kind) const;
  /// Returns whether the config's kind of task has this setting and its algorithm reads it.
  bool applies(const Config& config) const;
  /// Returns the names of the algorithms that read this setting.
  std::vector<std::string> readers() const;

  std::string values;  ///< the valid range or choices, in words
  Effect effect = Effect::kLearning;
  std::vector<const TaskKind*> tasks;  ///< the kinds of task that have this setting; empty if all do
  bool per_seed = false;               ///< whether it accepts one value per seed
  std::function<bool(const rl::Algorithm&)> read_by = [](const rl::Algorithm& /*any*/) { return true; };
  /// Resolves `text` relative to `folder` into an absolute path. Null unless the setting may name a file.
  std::string (*locate)(const std::string& text, const std::filesystem::path& folder) = nullptr;
  /// Stores the value in the config. Throws InputError if the value is invalid.
  std::function<void(Config&, const Value&)> set;
  std::function<Value(const Config&)> get;
};

/// Returns all settings in the order in which they are applied.
const std::vector<Setting>& all_settings();
const Setting& setting(const std::string& name);

Options options_named(const std::vector<std::string>& names);
/// Returns the settings that only the simulator's task (kDialogueTask) has.
Options dialogue_options();
inline Options hardware_options() { return options_named({"device", "kernels", "threads"}); }
Options operator+(Options first, const Options& second);

/// Returns the entries of `given` whose names are among the options.
Settings only(Settings given, const Options& options);
/// Returns `given` with underscores in names replaced by dashes, and with each value's `origin` set. Throws
/// InputError, naming `function`, if a name is not among the options.
Settings checked(const Settings& given, const Options& options, const std::string& function);

/// Adds the entries of `weaker` that `given` lacks. Budgets in episodes and in steps count as the same entry.
void merge_defaults(Settings& given, Settings weaker);

const TaskKind& kind_of(const Settings& given);
/// Throws InputError if any of the settings belongs to another kind of task.
void require_kind(const TaskKind& kind, const Settings& given);

/// Returns the error's message. For an rl::Mismatch, it appends the flag that would fix the problem.
std::string message_of(const InputError& error);

}  // namespace acerlab::lab
