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
/// This setting is compared only where both fingerprints have it, so a user can delete it to accept a change.
inline constexpr const char* kGymnasiumArguments = "gymnasium-arguments";

/// Of a config that has one seed.
Fingerprint fingerprint(const Config& config);
/// Without what leaves the weights as they are: how they are tested, and how a table was named and saved.
Fingerprint of_weights(Fingerprint settings);

/// The same for a run of any length that explores as this one does.
Fingerprint of_any_length(Fingerprint settings);

/// Returns the run's length in the unit of its budget, or 0 if the fingerprint does not have it.
int planned_length(const Fingerprint& settings);

/// Whether a run may have been planned for another number of episodes before.
enum class Growth { kRefused, kAllowed };

/// Such as "--env 1, not 3", for the first setting of `before` that differs. Empty if none does.
std::string difference(const Fingerprint& before, const Fingerprint& now, Growth growth);
/// Such as "is_slippery=True, not is_slippery=False", for two different texts of `kGymnasiumArguments`.
std::string difference_of_arguments(const std::string& before, const std::string& now);

}  // namespace acerlab::lab
