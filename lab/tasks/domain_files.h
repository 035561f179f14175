// Loads a config's domains (the tables that dialogues are about), and manages a run's copies of their files.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "lab/settings/config.h"

namespace acerlab::lab {

/// Returns the reading options for a domain. In a mixed list, column settings apply only to the CSV files.
assistant::ColumnChoices choices_for(const Config& config, const std::string& domain);
sim::Domain load_domain(const Config& config, const std::string& domain);

/// Maps the relative path of each copy in a run's folder to the domain file that it is copied from.
std::map<std::filesystem::path, std::filesystem::path> domain_inputs(const Config& config);
/// Returns the config with its domain paths redirected to the copies in `folder`.
Config with_domain_copies(Config config, const std::filesystem::path& folder);
/// Stores each parsed domain next to its copy in `folder`, so that the run never parses it differently.
void store_domains(const Config& config, const std::filesystem::path& folder);

}  // namespace acerlab::lab
