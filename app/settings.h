// The table of settings, from which come train's flags, a config file's keys and Python's keywords.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/command.h"

namespace acerlab::app {

struct Config;

/// Groups of settings of which a run has one or the other. The second are not flags.
inline constexpr const char* kTaskGroup = "Task";
inline constexpr const char* kGymnasiumGroup = "Gymnasium (from Python only)";

/// A flag, and a key of the same name.
struct Setting {
  enum class Type { kSwitch, kInteger, kReal, kText, kCountOrPath };
  enum class Count { kOne, kList, kPerSeed };

  /// The option, with the default in its help.
  Option flag() const;
  /// Whether the config's algorithm reads it.
  bool applies(const Config& config) const;

  Option option;
  Type type = Type::kText;
  Count count = Count::kOne;
  std::function<void(Config&, const Value&)> set;
  /// As text that `set` reads back exactly. Nothing if the setting is not in force.
  std::function<std::vector<std::string>(const Config&)> get;
};

/// In the order in which they are applied.
const std::vector<Setting>& settings();
const Setting& setting(const std::string& name);

/// Those that read a setting, or all.
std::vector<std::string> algorithm_names(const std::string& setting = {});

}  // namespace acerlab::app
