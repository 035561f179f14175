// All that decides what one seed learns, as text that can be stored and compared.
#pragma once

#include <map>
#include <string>

namespace acerlab::lab {

struct Config;

/// Values by the names of their settings.
using Fingerprint = std::map<std::string, std::string>;
/// One more key, which `fingerprint_with_files` in lab/runs/run_folder.h gives a checksum.
inline constexpr const char* kInputFiles = "files";
/// A setting that counts only where both fingerprints have it, since earlier releases did not record it.
inline constexpr const char* kGymnasiumArguments = "gymnasium-arguments";

/// Of a config that has one seed.
Fingerprint fingerprint(const Config& config);
/// Without what leaves the weights as they are: how they are tested, and how a table was named and saved.
Fingerprint of_weights(Fingerprint settings);

/// The same for a run of any length that explores as this one does.
Fingerprint of_any_length(Fingerprint settings);

/// 0 if it does not say.
int planned_dialogues(const Fingerprint& settings);

/// Whether a run may have been planned for another number of dialogues before.
enum class Growth { kRefused, kAllowed };

/// Such as "--env 1, not 3", for the first setting of `before` that differs. Empty if none does.
std::string difference(const Fingerprint& before, const Fingerprint& now, Growth growth);
/// Such as "is_slippery=True, not is_slippery=False", for two different texts of `kGymnasiumArguments`.
std::string difference_of_arguments(const std::string& before, const std::string& now);

}  // namespace acerlab::lab
