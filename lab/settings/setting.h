// What is known of each setting. Flags, TOML's keys, Python's keywords, the fingerprint and docs/settings.md
// all come from this. table.cpp declares the settings.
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

/// A named argument of a function or a command: a setting, or another such as `out`.
struct Option {
  std::string name;
  std::string placeholder;  ///< what help calls its value, such as "N"; empty for a switch
  std::string help;
  Type type = placeholder.empty() ? Type::kSwitch : Type::kText;
  std::string default_text;  ///< the default, for help
  bool takes_list = false;
  std::string heading = "Options";  ///< in help and in config.toml; it decides nothing
  std::string alias;                ///< another name for it, on tasks whose training counts segments
};
using Options = std::vector<Option>;

/// An option that a run keeps in its config.toml.
struct Setting : Option {
  /// What it decides.
  enum class Effect {
    kLearning,  ///< the weights
    kScores,    ///< only when and how they are tested
    kDefaults,  ///< only where other settings start
    kSpeed,     ///< only how the same sums are done, so a resumed run may change it
  };

  /// Whether the config's task has it, and its algorithm reads it.
  bool applies(const Config& config) const;
  /// The names of the algorithms that do.
  std::vector<std::string> readers() const;

  std::string values;  ///< its range or its choices, in words
  Effect effect = Effect::kLearning;
  const TaskKind* task = nullptr;  ///< the only kind of task that has it, if not all do
  bool per_seed = false;           ///< whether its list has a value for each seed
  std::function<bool(const rl::Algorithm&)> read_by = [](const rl::Algorithm& /*any*/) { return true; };
  /// For one that may name a file: the absolute path of what `text` names from `folder`.
  std::string (*locate)(const std::string& text, const std::filesystem::path& folder) = nullptr;
  /// An InputError if the value is not one that it takes.
  std::function<void(Config&, const Value&)> set;
  std::function<Value(const Config&)> get;
};

/// In the order in which they are applied.
const std::vector<Setting>& all_settings();
const Setting& setting(const std::string& name);

/// The settings of these names.
Options options_named(const std::vector<std::string>& names);
/// Returns the settings that belong to kDialogueTask.
Options dialogue_options();
inline Options hardware_options() { return options_named({"device", "kernels", "threads"}); }
Options operator+(Options first, const Options& second);

/// Those of `given` that are among the options.
Settings only(Settings given, const Options& options);
/// With dashes for underscores in the names, and an origin for each value. An InputError, which names
/// `function`, for a name that is not among the options.
Settings checked(const Settings& given, const Options& options, const std::string& function);

/// Adds those of `weaker` that `given` does not overrule. A length in either unit overrules one in the other.
void add_weaker(Settings& given, Settings weaker);

/// Returns the kind of task that the settings are for.
const TaskKind& kind_of(const Settings& given);
/// Throws InputError if any of the settings belongs to another kind of task.
void require_kind(const TaskKind& kind, const Settings& given);

/// The error's message. Where `rl` gave a remedy in its own terms, this names the setting instead.
std::string message_of(const InputError& error);

}  // namespace acerlab::lab
