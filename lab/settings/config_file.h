// Settings as TOML.
#pragma once

#include <filesystem>
#include <string>

#include "lab/settings/config.h"

namespace acerlab::lab {

/// The file's settings. A domain file or a run is named from the folder of this one.
/// Bad TOML, an unknown key or a value of the wrong type is an InputError that names the line.
Settings read_config(const std::filesystem::path& path);

/// Every setting, as TOML that reads back to the same bits.
std::string config_text(const Config& config);

}  // namespace acerlab::lab
