// All that decides what one seed learns, as text that can be stored and compared.
#pragma once

#include <map>
#include <string>

namespace acerlab::app {

struct Config;

/// Values by the names of their settings. The files that a run starts from count by their contents.
using Fingerprint = std::map<std::string, std::string>;

/// Of a config that has one seed.
Fingerprint fingerprint(const Config& config);

/// 0 if it does not say.
int planned_dialogues(const Fingerprint& settings);

/// Whether a run may have been planned for fewer dialogues before.
enum class Growth { kRefused, kAllowed };

/// Such as "--env 1, not 3", for the first setting of `before` that differs. Empty if none does.
std::string difference(const Fingerprint& before, const Fingerprint& now, Growth growth);

}  // namespace acerlab::app
