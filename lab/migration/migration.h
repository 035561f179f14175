// The one module that knows what earlier releases stored. It brings what is read from their folders up to
// date in memory, so reading never changes a folder.
#pragma once

#include <filesystem>
#include <set>

#include "assistant/tables/choices.h"
#include "engine/json.h"
#include "engine/safetensors.h"
#include "lab/settings/fingerprint.h"
#include "lab/settings/value.h"

namespace acerlab::lab::migration {

/// Adds the settings that a run's config.toml lacks because they were added later, with the values under
/// which the run was made.
Settings upgraded_settings(Settings saved, const std::filesystem::path& file);
/// Returns those of a run's settings whose defaults have changed since. A study that has begun keeps them.
Settings changed_defaults(const Settings& saved);

/// Returns the guesses that the table reader did not make under a value of the setting `domain-rules`.
std::set<assistant::Heuristic> heuristics_disabled_by(int domain_rules);
/// Whether a table had the same defaults as any other domain under those rules.
bool predates_table_defaults(int domain_rules);

// These add what later releases store in the same files. A count that is not known becomes null.
void upgrade_result(nlohmann::json& result);
void upgrade_checkpoint(ArrayFile& checkpoint);

// The first release's results and policies do not say how they were made, so what replaces one may be worse.

/// Copies such a result aside. It is about to be replaced.
void before_replacing_result(const std::filesystem::path& result, const Fingerprint& settings);
/// Returns whether such a policy may be replaced, and first copies it aside if it may be a finished one.
bool may_replace_policy(const std::filesystem::path& policy, const std::filesystem::path& checkpoint,
                        bool has_result, bool by_final_policy);

}  // namespace acerlab::lab::migration
