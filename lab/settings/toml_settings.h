// Reads settings from TOML files. Include this only from .cpp files, since toml++ is a private dependency.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string>
#include <vector>

#include "lab/settings/setting.h"

namespace acerlab::lab {

struct TomlEntry {
  /// Returns the setting that the key names. Throws InputError, naming the line, if there is none.
  const Setting& setting() const;
  /// Converts `given`, which is `node` or an item of it. Relative paths start from the file's folder.
  Value value(const toml::node& given) const;
  /// Converts `given` to the type of `option`, for a key that is not a setting.
  Value value(const toml::node& given, const Option& option) const;
  /// Adds this entry to `given`. Throws InputError if that setting is already there.
  void add_to(Settings& given) const;

  std::filesystem::path file;
  std::string place;  ///< such as "run.toml:3"
  std::string key;
  const toml::node* node;
};

/// Throws InputError if the file cannot be read or is not valid TOML.
toml::table parse_toml(const std::filesystem::path& file);
/// Returns the table's entries in the order in which the file lists them.
std::vector<TomlEntry> entries_of(const toml::table& table, const std::filesystem::path& file);

/// Returns the setting's TOML key, which is its name with underscores instead of dashes.
std::string key_of(const Setting& setting);
std::string as_toml(const toml::node& node);
std::string as_toml(const Value& value);

}  // namespace acerlab::lab
