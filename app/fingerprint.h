// All that decides what one seed learns, as text that can be stored and compared.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "app/config.h"

namespace acerlab::app {

/// Values by the names of their settings. The files that a run starts from count by their contents.
using Fingerprint = std::map<std::string, std::string>;

/// Of a config that has one seed.
Fingerprint fingerprint(const Config& config);

/// Such as "--env 1, not 3", for the first setting of `before` that differs. Empty if none does.
std::string difference(const Fingerprint& before, const Fingerprint& now);

}  // namespace acerlab::app
