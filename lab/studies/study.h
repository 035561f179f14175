// A study file, expanded into its runs. docs/studies.md is the manual.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lab/tasks/task.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

/// Gives the environment that the setting `gymnasium` names.
using Environments = std::function<rl::HostEnvironment(const std::string& name)>;

/// One combination of settings, with all its seeds.
struct Variant {
  std::string name;
  std::string folder;  ///< within the study's
  Config config;
  std::shared_ptr<const Task> task;
};

struct Study {
  /// The settings `given` beat the file's. Whatever is wrong in it is an InputError that names the line. A
  /// variant that has been begun in `folder` keeps its domains as they were understood, and the defaults that
  /// it began with.
  static Study read(const std::filesystem::path& path, const Settings& given,
                    const Environments& environments = {}, const std::filesystem::path& folder = {});

  std::string title;
  std::vector<double> test_error_rates;  ///< at which the report tests the final policies
  std::vector<Variant> variants;
  int probe_steps = 0;  ///< as in a Run, over all the variants
};

}  // namespace acerlab::lab
