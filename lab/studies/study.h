// A study is a TOML file that lists runs to compare, each called a variant. docs/studies.md is the manual.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lab/tasks/world.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

/// Returns the environment that the setting `gymnasium` names.
using Environments = std::function<rl::HostEnvironment(const std::string& name)>;

/// Values of the setting `network`, each with a name.
using Networks = std::vector<std::pair<std::string, Value>>;
/// Returns the value of `network` that makes a sweep train every variant with each of these.
Value networks(Networks named);

/// One combination of settings, with all its seeds.
struct Variant {
  std::string name;
  std::string folder;  ///< relative to the study's folder
  Config config;
  std::shared_ptr<const Task> task;
  bool takes_varied_knobs =
      false;  ///< whether the learners of a population may differ in its algorithm's own settings
};

struct Study {
  /// Reads a study, with `given` overriding the file's settings. Throws InputError, naming the line, for a
  /// bad file. A variant that was already started in `folder` keeps its stored tables and its original
  /// defaults.
  static Study read(const std::filesystem::path& path, const Settings& given,
                    const Environments& environments = {}, const std::filesystem::path& folder = {},
                    const World::Note& on_compile = {});

  std::string title;
  std::vector<double> test_error_rates;  ///< the input error rates at which the report tests the policies
  std::vector<Variant> variants;
  int probe_steps = 0;  ///< the random environment steps taken to choose default scales, over all variants
};

}  // namespace acerlab::lab
