#include "lab/tasks/domain_files.h"

#include <algorithm>

#include "assistant/tables/domain_files.h"
#include "assistant/tables/table.h"
#include "assistant/tables/understood.h"
#include "lab/migration/migration.h"

namespace acerlab::lab {
namespace {

namespace fs = std::filesystem;

/// Returns the relative path of a run's copy of a file, as valid UTF-8 since config.toml stores it. Each
/// domain after the first gets a subfolder, so that file names cannot clash.
fs::path copy_of(const fs::path& domain_file, std::size_t place) {
  const fs::path folder = "domain";
  return (place == 0 ? folder : folder / std::to_string(place + 1)) / valid_utf8(domain_file.filename());
}

}  // namespace

assistant::ColumnChoices choices_for(const Config& config, const std::string& domain) {
  const bool is_meant =
      assistant::is_table(domain) || std::ranges::none_of(config.domains, assistant::is_table);
  assistant::ColumnChoices choices = is_meant ? config.columns : assistant::ColumnChoices();
  choices.disabled_heuristics = migration::heuristics_disabled_by(config.domain_rules);
  return choices;
}

sim::Domain load_domain(const Config& config, const std::string& domain) {
  return assistant::load_domain(domain, choices_for(config, domain));
}

std::map<fs::path, fs::path> domain_inputs(const Config& config) {
  std::map<fs::path, fs::path> inputs;
  for (std::size_t place = 0; place < config.domains.size(); ++place) {
    for (const fs::path file : assistant::domain_files(config.domains[place]))
      inputs[copy_of(file, place)] = file;
  }
  return inputs;
}

Config with_domain_copies(Config config, const fs::path& folder) {
  for (std::size_t place = 0; std::string & domain : config.domains) {
    if (!assistant::domain_files(domain).empty()) domain = folder / copy_of(domain, place);
    ++place;
  }
  return config;
}

void store_domains(const Config& config, const fs::path& folder) {
  const std::vector<std::string> copies = with_domain_copies(config, folder).domains;
  for (std::size_t place = 0; place < copies.size(); ++place) {
    const std::string& domain = config.domains[place];
    const assistant::ColumnChoices choices = choices_for(config, domain);
    if (!assistant::domain_files(domain).empty() && !assistant::read_understood(copies[place], choices))
      assistant::write_understood(assistant::load_domain(domain, choices), copies[place], choices);
  }
}

}  // namespace acerlab::lab
