// A study file, expanded into its runs. docs/studies.md is the manual.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lab/settings/config.h"

namespace acerlab::lab {

/// One combination of settings, with all its seeds.
struct Variant {
  std::string name;
  std::string folder;  ///< within the study's
  Config config;
};

struct Study {
  /// The settings `given` beat the file's. Whatever is wrong in it is an InputError that names the line.
  static Study read(const std::filesystem::path& path, const Settings& given);

  std::string title;
  std::vector<double> test_error_rates;  ///< at which the report tests the final policies
  std::vector<Variant> variants;
};

}  // namespace acerlab::lab
