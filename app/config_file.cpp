#include "app/config_file.h"

#include <fmt/format.h>

#include <utility>

#include "app/toml_settings.h"
#include "engine/error.h"

namespace acerlab::app {

Arguments read_config(const std::filesystem::path& path) {
  const toml::table table = parse_toml(path);
  Arguments arguments;
  for (const TomlEntry& entry : entries_of(table, path)) {
    if (entry.node->is_table()) {
      throw InputError(
          fmt::format("{}: [{}] is a table; put every setting at the top level", entry.place, entry.key));
    }
    entry.add_to(arguments);
  }
  return arguments;
}

std::string config_text(const Config& config) {
  using Type = Setting::Type;
  std::string text = fmt::format("# To run this again: {}\n",
                                 config.gymnasium ? "acerlab.train(environment, config=\"config.toml\")"
                                                  : "acerlab train --config config.toml");
  std::string group;
  for (const Setting& setting : settings()) {
    if (!setting.applies(config)) continue;
    if (setting.option.group == (config.gymnasium ? kTaskGroup : kGymnasiumGroup)) continue;
    if (std::exchange(group, setting.option.group) != setting.option.group) text += "\n# " + group + '\n';
    std::vector<std::string> items = setting.get(config);
    if (setting.type == Type::kText || (setting.type == Type::kCountOrPath && !is_count(items.front()))) {
      for (std::string& item : items) item = as_toml(toml::value<std::string>(item));
    }
    if (items.empty()) {
      text += fmt::format("# {} is not set. {}.\n", key_of(setting), setting.option.help);
    } else if (items.size() == 1) {
      text += fmt::format("{} = {}\n", key_of(setting), items.front());
    } else {
      text += fmt::format("{} = [{}]\n", key_of(setting), fmt::join(items, ", "));
    }
  }
  return text;
}

}  // namespace acerlab::app
