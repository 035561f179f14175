// A fingerprint is the settings that determine one seed's results, as text. It is stored with checkpoints,
// policies and results, so that a resumed run can be checked against them.
#pragma once

#include <map>
#include <string>

namespace acerlab::lab {

struct Config;

using Fingerprint = std::map<std::string, std::string>;
/// The key under which `fingerprint_with_files` (lab/runs/run_folder.h) adds a checksum of the input files.
inline constexpr const char* kInputFiles = "files";
/// The key of the hash of a user-defined loss. It is compared only if both fingerprints have it.
inline constexpr const char* kLoss = "loss";
// These two settings are compared only if both fingerprints have them, so a user can delete one to accept a
// change.
inline constexpr const char* kWorldDigest = "world-digest";
inline constexpr const char* kGymnasiumArguments = "gymnasium-arguments";

/// Returns the fingerprint of a single-seed config.
Fingerprint fingerprint(const Config& config);
/// Omits the entries that only affect evaluation, and those that identify the input files.
Fingerprint without_evaluation_settings(Fingerprint settings);

/// Omits the run's length, after making explicit the length of the epsilon decay, which defaults to it.
Fingerprint without_length(Fingerprint settings);

/// Returns the run's planned length in episodes or steps, or 0 if the fingerprint does not record it.
int planned_length(const Fingerprint& settings);

/// Whether `difference` accepts a change in the length of the run.
enum class Growth { kRefused, kAllowed };

/// Describes the first setting that differs, such as "--env 1, not 3". Returns "" if none does.
std::string difference(const Fingerprint& before, const Fingerprint& now, Growth growth);
/// Describes how two values of `kGymnasiumArguments` differ, such as "size=4, not size=8".
std::string difference_of_arguments(const std::string& before, const std::string& now);

}  // namespace acerlab::lab
