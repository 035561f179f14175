// The only module that knows the file formats of earlier releases. It upgrades their data in memory, so
// reading never changes a folder.
#pragma once

#include <filesystem>
#include <set>

#include "assistant/tables/choices.h"
#include "engine/json.h"
#include "engine/safetensors.h"
#include "lab/settings/fingerprint.h"
#include "lab/settings/value.h"

namespace acerlab::lab::migration {

/// Adds the settings that an old config.toml lacks, with values that reproduce the old behaviour.
Settings upgraded_settings(Settings saved, const std::filesystem::path& file);
/// Reads a file of settings, and upgrades it if a run wrote it. A user's own file takes today's defaults.
Settings upgraded_config(const std::filesystem::path& file);
/// Returns the saved settings whose defaults have since changed, so that a resumed sweep can keep them.
Settings changed_defaults(const Settings& saved);

/// Returns the table reader's heuristics that are off under a value of the setting `domain-rules`.
std::set<assistant::Heuristic> heuristics_disabled_by(int domain_rules);
/// Returns whether that `domain-rules` value predates the separate default settings for CSV tables.
bool predates_table_defaults(int domain_rules);

// These add the fields that later releases introduced. Unknown step counts become null or NaN.
void upgrade_result(nlohmann::json& result);
void upgrade_checkpoint(ArrayFile& checkpoint);

/// Backs up a first-release result, which does not record its settings and so may be worth keeping.
void before_replacing_result(const std::filesystem::path& result, const Fingerprint& settings);
/// Returns whether a first-release policy, which does not record its training, may be replaced. One that may
/// be finished is replaced only by a final policy, and is backed up first.
bool may_replace_policy(const std::filesystem::path& policy, const std::filesystem::path& checkpoint,
                        bool has_result, bool by_final_policy);

}  // namespace acerlab::lab::migration
