#include "lab/settings/toml_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <utility>

#include "engine/files.h"
#include "lab/settings/config.h"
#include "rl/algorithm.h"

namespace acerlab::lab {
namespace {

Value read_scalar(const toml::node& node, Type type, const std::string& origin) {
  if (type == Type::kCountOrPath) type = node.is_number() ? Type::kInteger : Type::kText;
  if (type == Type::kText && node.is_string()) return node.as_string()->get();
  if (type == Type::kSwitch && node.is_boolean()) return node.as_boolean()->get();
  if (type == Type::kReal && node.is_floating_point()) return node.as_floating_point()->get();
  if ((type == Type::kReal || type == Type::kInteger) && node.is_integer()) return node.as_integer()->get();
  std::string wanted = type == Type::kText      ? "text in quotes"
                       : type == Type::kSwitch  ? "true or false"
                       : type == Type::kInteger ? "a whole number"
                                                : "a number";
  if (node.is_string()) wanted += ", without quotes";
  if (node.is_array()) wanted += ", not a list";
  throw InputError("{} cannot be {}; give {}", origin, as_toml(node), wanted);
}

/// Returns the index of the last character of the comment or string that starts at `at`.
std::size_t end_of_text(std::string_view toml, std::size_t at) {
  const char quote = toml[at];
  if (quote == '#') return std::min(toml.find('\n', at), toml.size()) - 1;
  const std::string mark(toml.substr(at, 3) == std::string(3, quote) ? 3 : 1, quote);
  for (at += mark.size(); at < toml.size() && !toml.substr(at).starts_with(mark);)
    at += quote == '"' && toml[at] == '\\' ? 2 : 1;
  return std::min(toml.find_first_not_of(quote, at), toml.size()) - 1;
}

/// Rejects deeply dotted keys. toml++ limits the nesting of arrays, but such a key overflows its stack.
void limit_dotted_keys(std::string_view toml, const std::filesystem::path& file) {
  constexpr int kMostDots = 8;
  int dots = 0;
  for (std::size_t at = 0; at < toml.size(); ++at) {
    const char letter = toml[at];
    if (letter == '"' || letter == '\'' || letter == '#') at = end_of_text(toml, at);
    if (letter == ',' || letter == '=' || letter == '\n') dots = 0;
    if (letter != '.' || ++dots <= kMostDots) continue;
    throw InputError("{}:{}: this has too many dotted parts; write key = value, with text in quotes",
                     file.string(), 1 + std::ranges::count(toml.substr(0, at), '\n'));
  }
}

constexpr const char* kStandIn = "stand_in";
constexpr const char* kFormat = "format";

bool needs_stand_in(const toml::table& table) {
  return table.contains(kStandIn) && !rl::is_algorithm(table["algo"].value_or(""));
}

Settings settings_in(const toml::table& table, const std::filesystem::path& path) {
  Settings given;
  for (const TomlEntry& entry : entries_of(table, path)) {
    if (entry.node->is_table())
      throw InputError("{}: [{}] is a table; put every setting at the top level", entry.place, entry.key);
    if (entry.key == kFormat) {
      given[kFormat] = entry.value(*entry.node, {.type = Type::kInteger});
      if (given[kFormat].number<int>(kCount) > kConfigFormat)
        throw InputError(
            "{} has the format {}, and this version reads up to {}; use the newer acerlab that wrote it",
            path.string(), given[kFormat].text(), kConfigFormat);
    } else if (entry.key != kStandIn) {
      entry.add_to(given);
    }
  }
  return given;
}

}  // namespace

const Setting& TomlEntry::setting() const {
  std::vector<std::string> keys;
  const std::string name = canonical(key);
  for (const Setting& candidate : all_settings()) {
    if (candidate.name == name || (candidate.alias == name && !name.empty())) return candidate;
    keys.push_back(key_of(candidate));
  }
  const std::string meant = nearest(key, keys);
  throw InputError(
      "{}: there is no setting '{}'; {}", place, key,
      meant.empty() ? "a run's config.toml shows them all" : fmt::format("did you mean {}?", meant));
}

Value TomlEntry::value(const toml::node& given, const Option& option) const {
  const std::string origin = fmt::format("{}: {}", place, key);
  if (!option.takes_list || !given.is_array()) return read_scalar(given, option.type, origin).from(origin);
  std::vector<Value> items;
  for (const toml::node& item : *given.as_array()) items.push_back(read_scalar(item, option.type, origin));
  return Value(items).from(origin);
}

Value TomlEntry::value(const toml::node& given) const {
  const Setting& own = setting();
  Value found = value(given, own);
  if (own.locate == nullptr || !found.is_set()) return found;
  std::vector<std::string> paths;
  for (const Value& item : found.items()) paths.push_back(own.locate(item.text(), file.parent_path()));
  return (paths.size() == 1 ? Value(paths.front()) : Value(paths)).from(found.origin);
}

void TomlEntry::add_to(Settings& given) const {
  if (!given.emplace(setting().name, value(*node)).second)
    throw InputError("{}: {} is set twice; keep one", place, key_of(setting()));
}

toml::table parse_toml(const std::filesystem::path& file) {
  if (!std::ifstream(file) || std::filesystem::is_directory(file))
    throw InputError("cannot read {}; give the path of a TOML file", file.string());
  const std::string text = read_whole(file);
  limit_dotted_keys(text, file);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}; write key = value, with text in quotes, and save it as UTF-8", file.string(),
                     error.source().begin.line, error.description());
  }
}

std::vector<TomlEntry> entries_of(const toml::table& table, const std::filesystem::path& file) {
  std::vector<TomlEntry> entries;
  for (const auto& [key, node] : table)
    entries.push_back(
        {file, fmt::format("{}:{}", file.string(), key.source().begin.line), std::string(key.str()), &node});
  std::ranges::sort(entries, [](const TomlEntry& a, const TomlEntry& b) {
    return a.node->source().begin < b.node->source().begin;
  });
  return entries;
}

std::string key_of(const Setting& setting) {
  std::string key = setting.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

std::string as_toml(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string as_toml(const Value& value) {
  std::vector<std::string> items;
  for (const Value& item : value.items()) {
    const bool quoted = std::holds_alternative<std::string>(item.data);
    items.push_back(quoted ? as_toml(toml::value<std::string>(item.text())) : item.text());
  }
  return items.size() == 1 ? items.front() : fmt::format("[{}]", fmt::join(items, ", "));
}

Settings read_config(const std::filesystem::path& path) {
  const toml::table table = parse_toml(path);
  if (needs_stand_in(table))
    throw InputError("{} is a run of {}, which a program added; to train, use a program that defines it",
                     path.string(), table["algo"].value_or(""));
  return settings_in(table, path);
}

Settings read_config_of_policies(const std::filesystem::path& path) {
  toml::table table = parse_toml(path);
  if (!needs_stand_in(table)) return settings_in(table, path);
  const std::string stand_in = table[kStandIn].value_or("");
  table.insert_or_assign("algo", stand_in);
  toml::table known;
  if (const toml::node* const format = table.get(kFormat)) known.insert(kFormat, *format);
  for (const Setting& setting : all_settings()) {
    const toml::node* const value = table.get(key_of(setting));
    if (value != nullptr && setting.read_by(rl::algorithm_named(stand_in)))
      known.insert(key_of(setting), *value);
  }
  return settings_in(known, path);
}

std::string config_text(const Config& config) {
  std::string text =
      fmt::format("# To run this again: {}\n{} = {}\n", config.kind().command, kFormat, kConfigFormat);
  if (const std::string& other = rl::algorithm_named(config.training.algorithm).stand_in; !other.empty())
    text += fmt::format("{} = {:?}  # reads the policies in a program that lacks the algorithm\n", kStandIn,
                        other);
  std::string heading;
  for (const Setting& setting : all_settings()) {
    if (!setting.applies(config)) continue;
    if (std::exchange(heading, setting.heading) != setting.heading) text += "\n# " + heading + '\n';
    const Value value = setting.get(config);
    text += value.is_set() ? fmt::format("{} = {}\n", key_of(setting), as_toml(value))
                           : fmt::format("# {} is not set. {}.\n", key_of(setting), setting.help);
  }
  return text;
}

}  // namespace acerlab::lab
