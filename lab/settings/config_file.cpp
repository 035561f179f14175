#include "lab/settings/config_file.h"

#include <fmt/format.h>

#include <utility>

#include "lab/settings/toml_settings.h"

namespace acerlab::lab {

Settings read_config(const std::filesystem::path& path) {
  const toml::table table = parse_toml(path);
  Settings given;
  for (const TomlEntry& entry : entries_of(table, path)) {
    if (entry.node->is_table())
      throw InputError("{}: [{}] is a table; put every setting at the top level", entry.place, entry.key);
    entry.add_to(given);
  }
  return given;
}

std::string config_text(const Config& config) {
  using enum Setting::Scope;
  std::string text = fmt::format("# To run this again: {}\n",
                                 config.gymnasium ? "acerlab.train(environment, config=\"config.toml\")"
                                                  : "acerlab train --config config.toml");
  std::string heading;
  for (const Setting& setting : all_settings()) {
    if (!setting.applies(config) || setting.scope == (config.gymnasium ? kDialogues : kGymnasium)) continue;
    if (std::exchange(heading, setting.heading) != setting.heading) text += "\n# " + heading + '\n';
    const Value value = setting.get(config);
    text += value.is_set() ? fmt::format("{} = {}\n", key_of(setting), as_toml(value))
                           : fmt::format("# {} is not set. {}.\n", key_of(setting), setting.help);
  }
  return text;
}

}  // namespace acerlab::lab
