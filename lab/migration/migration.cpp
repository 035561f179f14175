// Commit ba48156 was the first release, and 8335ebf the second. Both wrote config.toml in format 1.
#include "lab/migration/migration.h"

#include "assistant/tables/domain_files.h"
#include "engine/files.h"
#include "lab/settings/config.h"
#include "rl/algorithm.h"

namespace acerlab::lab::migration {
namespace {

void copy_aside(const std::filesystem::path& path) {
  const auto copy = std::filesystem::path(path).replace_extension("earlier" + path.extension().string());
  if (!exists(copy)) write_whole(copy, read_whole(path));
}

bool is_first_release_checkpoint(const ArrayFile& file) { return !file.metadata.contains("dialogues"); }

/// A learner in Python averaged only its actor's weights. The average of the others starts from their present
/// values.
void average_every_head(ArrayFile& checkpoint) {
  const auto algorithm = checkpoint.metadata.find("setting.algo");
  if (algorithm == checkpoint.metadata.end() || !rl::is_algorithm(algorithm->second) ||
      !rl::algorithm_named(algorithm->second).engine.averages_critic)
    return;
  std::vector average = checkpoint.get("average", checkpoint.sizes("average"));
  const std::vector weights = checkpoint.get("weights", checkpoint.sizes("weights"));
  if (average.size() < weights.size())
    average.insert(average.end(), weights.begin() + std::ssize(average), weights.end());
  checkpoint.set("average", {std::ssize(average)}, average);
}

}  // namespace

Settings upgraded_settings(Settings saved, const std::filesystem::path& file) {
  const auto format = saved.extract("format");
  if (format && format.mapped().text() != "1") return saved;
  if (saved.contains("domain") && !assistant::domain_files(saved.at("domain").text()).empty())
    saved.try_emplace("domain-rules", Value(1).from(file));
  if (saved.contains("trace")) saved.try_emplace("target-bounds", Value("off").from(file));
  // Format 1 did not scale observations. Skip the shared network, which accepts no scale at all.
  if (saved.contains("gymnasium") && !(saved.contains("network") && saved.at("network").text() == "shared"))
    saved.try_emplace("observation-scale", Value(1.0).from(file));
  return saved;
}

Settings upgraded_config(const std::filesystem::path& file) {
  const Settings given = read_config(file);
  return read_whole(file).starts_with("# To run this again") ? upgraded_settings(given, file) : given;
}

Settings changed_defaults(const Settings& saved) {
  if (!saved.contains("gymnasium") || saved.contains(kGymnasiumArguments))
    return only(saved, options_named({"domain-rules"}));
  return only(saved, options_named({"reward-scale", "steady-updates", "batch-dialogues", "replay-dialogues",
                                    "observation-scale", "target-bounds", "hidden", "critic-weight"}));
}

std::set<assistant::Heuristic> heuristics_disabled_by(int domain_rules) {
  using enum assistant::Heuristic;
  std::set<assistant::Heuristic> skipped;
  if (domain_rules < 2)
    skipped.insert({kFractions, kSummaries, kMissingValues, kLabels, kAnyUnit, kRepeatedNames, kExactGoals});
  if (domain_rules < 3) skipped.insert({kLists, kNamesakes, kExactNumbers, kPeople});
  if (domain_rules < 4) skipped.insert({kIrregularCells, kMoments});
  return skipped;
}

bool predates_table_defaults(int domain_rules) { return domain_rules < 4; }

void upgrade_result(nlohmann::json& result) {
  result.emplace("settings", nlohmann::json::object());
  result.emplace("diagnostics", nlohmann::json::array());
  if (result.contains("counters")) return;
  nlohmann::json counters = nlohmann::json::array();
  for (const nlohmann::json& snapshot : result.at("snapshots")) counters.push_back({snapshot.at(0), nullptr});
  result["counters"] = counters;
  // The first release did not record the length of the run.
  if (result.at("diverged") == false && !counters.empty())
    result["settings"].emplace("dialogues", counters.back().at(0).dump());
}

void upgrade_checkpoint(ArrayFile& checkpoint) {
  if (is_first_release_checkpoint(checkpoint)) {
    const char* const episodes = checkpoint.has("episodes") ? "episodes" : "replay.committed";
    checkpoint.metadata["dialogues"] = std::to_string(checkpoint.get<int>(episodes, {1}).front());
    checkpoint.set("diagnostics", {0, 7}, std::vector<double>());
  }
  average_every_head(checkpoint);
  if (checkpoint.has("counters")) return;
  const std::int64_t count = checkpoint.sizes("snapshots").at(0);
  const std::vector snapshots = checkpoint.get<double>("snapshots", {count, 4});
  std::vector<double> counters;
  for (std::int64_t i = 0; i < count; ++i) counters.insert(counters.end(), {snapshots[4 * i], NAN});
  checkpoint.set("counters", {count, 2}, counters);
}

void before_replacing_result(const std::filesystem::path& result, const Fingerprint& settings) {
  if (!settings.contains("algo")) copy_aside(result);
}

// The first release deleted a seed's checkpoint on finishing, so one that remains means an unfinished policy.
bool may_replace_policy(const std::filesystem::path& policy, const std::filesystem::path& checkpoint,
                        bool has_result, bool by_final_policy) {
  if (!has_result && exists(checkpoint) && is_first_release_checkpoint(ArrayFile::read(checkpoint)))
    return true;
  if (by_final_policy) copy_aside(policy);
  return by_final_policy;
}

}  // namespace acerlab::lab::migration
