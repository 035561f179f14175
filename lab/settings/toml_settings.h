// Settings among TOML's values, for config files and studies. Only source files may include this.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string>
#include <vector>

#include "lab/settings/setting.h"

namespace acerlab::lab {

/// A key with its value.
struct TomlEntry {
  /// Whatever is wrong in these two is an InputError that names the line.
  const Setting& setting() const;
  /// `given` is `node`, or an item of it. A path starts from the file's folder.
  Value value(const toml::node& given) const;
  /// The same for a key that is no setting.
  Value value(const toml::node& given, const Option& option) const;
  /// Adds its own value. An InputError if that setting is there already.
  void add_to(Settings& given) const;

  std::filesystem::path file;
  std::string place;  ///< such as "run.toml:3"
  std::string key;
  const toml::node* node;
};

/// An InputError if it cannot be read, or is not TOML.
toml::table parse_toml(const std::filesystem::path& file);
/// In the order of the file.
std::vector<TomlEntry> entries_of(const toml::table& table, const std::filesystem::path& file);

/// With underscores for dashes.
std::string key_of(const Setting& setting);
std::string as_toml(const toml::node& node);
std::string as_toml(const Value& value);

}  // namespace acerlab::lab
