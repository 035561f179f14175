// A config's domains, and the copies of their files that a run keeps in its folder.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "lab/settings/config.h"

namespace acerlab::lab {

/// Returns how one of the config's domains is read. In a list of domains, the choices of columns are for its
/// CSV files.
assistant::ColumnChoices choices_for(const Config& config, const std::string& domain);
sim::Domain load_domain(const Config& config, const std::string& domain);

/// Returns the files of the config's domains, by the paths of their copies within a run's folder.
std::map<std::filesystem::path, std::filesystem::path> domain_inputs(const Config& config);
/// Returns the config with the copies in `folder` in the places of its domains' files.
Config with_domain_copies(Config config, const std::filesystem::path& folder);
/// Writes each domain as it was understood beside its copy in `folder`.
void store_domains(const Config& config, const std::filesystem::path& folder);

}  // namespace acerlab::lab
