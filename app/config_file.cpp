#include "app/config_file.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "engine/error.h"

namespace acerlab::app {
namespace {

using Type = Setting::Type;

std::string key_of(const Setting& setting) {
  std::string key = setting.option.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

const Setting& find_setting(std::string_view key, const std::string& place) {
  std::vector<std::string> keys;
  for (const Setting& setting : settings()) {
    if (setting.option.name == canonical(key)) return setting;
    keys.push_back(key_of(setting));
  }
  const std::string meant = nearest(key, keys);
  throw InputError(fmt::format(
      "{}: there is no setting '{}'; {}", place, key,
      meant.empty() ? "a run's config.toml shows them all" : fmt::format("did you mean {}?", meant)));
}

std::string as_toml(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

/// The value as a flag would give it.
std::string scalar_text(const toml::node& node, Type type, const std::string& origin) {
  if (type == Type::kCountOrPath) type = node.is_number() ? Type::kInteger : Type::kText;
  if (type == Type::kText && node.is_string()) return node.as_string()->get();
  if (type == Type::kSwitch && node.is_boolean()) return fmt::to_string(node.as_boolean()->get());
  if (type == Type::kReal && node.is_floating_point()) return fmt::to_string(node.as_floating_point()->get());
  if ((type == Type::kReal || type == Type::kInteger) && node.is_integer()) {
    return fmt::to_string(node.as_integer()->get());
  }
  std::string wanted = type == Type::kText      ? "text in quotes"
                       : type == Type::kSwitch  ? "true or false"
                       : type == Type::kInteger ? "a whole number"
                                                : "a number";
  if (node.is_string()) wanted += ", without quotes";
  if (node.is_array()) wanted += ", not a list";
  throw InputError(fmt::format("{} cannot be {}; give {}", origin, as_toml(node), wanted));
}

Value read_value(const toml::node& node, const Setting& setting, const std::string& origin) {
  if (setting.count == Setting::Count::kOne || !node.is_array())
    return {origin, scalar_text(node, setting.type, origin)};
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(item, setting.type, origin));
  return {origin, fmt::to_string(fmt::join(items, ","))};
}

toml::table parse(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw InputError(fmt::format("cannot read {}; give the path of a TOML file", path.string()));
  }
  std::ostringstream text;
  text << file.rdbuf();
  try {
    return toml::parse(text.str());
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}: {}; write key = value, with text in quotes, and save it as UTF-8",
                                 path.string(), error.source().begin.line, error.description()));
  }
}

}  // namespace

Arguments read_config(const std::filesystem::path& path) {
  Arguments arguments;
  for (const auto& [key, node] : parse(path)) {
    const std::string place = fmt::format("{}:{}", path.string(), key.source().begin.line);
    if (node.is_table()) {
      throw InputError(
          fmt::format("{}: [{}] is a table; put every setting at the top level", place, key.str()));
    }
    const Setting& setting = find_setting(key.str(), place);
    Value value = read_value(node, setting, fmt::format("{}: {}", place, key.str()));
    if (setting.option.name == "domain") value.text = locate_domain(value.text, path.parent_path());
    if (setting.option.name == "init-from" || (setting.type == Type::kCountOrPath && !is_count(value.text)))
      value.text = std::filesystem::absolute(path).parent_path() / value.text;
    if (!arguments.emplace(setting.option.name, value).second) {
      throw InputError(fmt::format("{}: {} is set twice; keep one", place, key_of(setting)));
    }
  }
  return arguments;
}

std::string config_text(const Config& config) {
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
