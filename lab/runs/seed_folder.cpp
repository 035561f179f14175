#include "lab/runs/seed_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/json.h"
#include "lab/migration/migration.h"
#include "rl/trainer.h"

namespace acerlab::lab {
namespace {

using Tree = nlohmann::json;

constexpr const char* kResultFormat = "acerlab result 1";
constexpr const char* kPlayed = "dialogues";  // the metadata key for the amount of training
constexpr std::string_view kSettingKey = "setting.";
constexpr const char* kReward = "reward";  // the metadata key for the best policy's reward

/// Returns the file's metadata, or nullopt if the file is missing or damaged.
std::optional<std::map<std::string, std::string>> intact_metadata(const std::filesystem::path& path) {
  if (!exists(path)) return {};
  try {
    ArrayFile file = ArrayFile::read(path);
    return file.unseal().value_or(true) ? std::optional(file.metadata) : std::nullopt;
  } catch (const InputError&) {
    return {};
  }
}

void describe(ArrayFile& file, int played, const Fingerprint& settings) {
  file.metadata[kPlayed] = std::to_string(played);
  for (const auto& [name, text] : settings) file.metadata[fmt::format("{}{}", kSettingKey, name)] = text;
}

Fingerprint settings_in(const std::map<std::string, std::string>& metadata) {
  Fingerprint settings;
  for (const auto& [key, text] : metadata) {
    if (key.starts_with(kSettingKey)) settings[key.substr(kSettingKey.size())] = text;
  }
  return settings;
}

int played_in(const std::map<std::string, std::string>& metadata) {
  const std::string& text = metadata.at(kPlayed);
  int played = 0;
  std::from_chars(text.data(), text.data() + text.size(), played);
  return played;
}

/// Results and checkpoints both store a seed's evaluation history as the three tables in kTableNames.
using Rows = std::vector<std::vector<double>>;
using Tables = std::array<Rows, 3>;
constexpr std::array kTableNames{"snapshots", "counters", "diagnostics"};
constexpr std::array<std::int64_t, 3> kTableWidths{4, 2, 1 + rl::kDiagnosticNames.size()};

Tables tables_of(const Curve& curve) {
  Tables tables;
  for (const auto& [played, score, counters, means] : curve.snapshots) {
    tables[0].push_back({1.0 * played, score.success, score.reward, score.turns});
    tables[1].push_back({1.0 * counters.episodes, counters.steps});
    if (means) std::ranges::copy(*means, std::back_inserter(tables[2].emplace_back(1, played)));
  }
  return tables;
}

/// They also store each of a learner's own reports, as a list with an entry for each snapshot.
using Reports = std::map<std::string, std::vector<double>>;
constexpr std::string_view kReportKey = "report.";

Reports reports_of(const Curve& curve) {
  Reports all;
  for (std::size_t i = 0; const Snapshot& snapshot : curve.snapshots) {
    for (const auto& [name, mean] : snapshot.diagnostics.value_or(rl::kNoDiagnostics).reports)
      all.try_emplace(name, curve.snapshots.size(), NAN).first->second[i] = mean;
    ++i;
  }
  return all;
}

/// Throws std::out_of_range if the tables are inconsistent.
std::vector<Snapshot> snapshots_in(const Tables& tables, const Reports& reports) {
  const auto count = [](double number) {
    if (!(number >= 0 && number <= INT_MAX)) throw std::out_of_range("count");
    return static_cast<int>(number);
  };
  std::map<int, rl::Diagnostics> diagnostics;
  for (const std::vector<double>& row : tables[2]) {
    for (std::size_t i = 1; double& mean : diagnostics[count(row.at(0))]) mean = row.at(i++);
  }
  std::vector<Snapshot> snapshots;
  for (const std::vector<double>& row : tables[0]) {
    const std::vector<double>& counters = tables[1].at(snapshots.size());
    Snapshot& added = snapshots.emplace_back(Snapshot{
        count(row.at(0)), {row.at(1), row.at(2), row.at(3)}, {count(counters.at(0)), counters.at(1)}});
    if (!diagnostics.contains(added.played)) continue;
    added.diagnostics = diagnostics[added.played];
    for (const auto& [name, means] : reports)
      added.diagnostics->reports[name] = means.at(snapshots.size() - 1);
  }
  return snapshots;
}

}  // namespace

void TrainingRecord::add_to(ArrayFile& checkpoint) const {
  describe(checkpoint, played, settings);
  for (std::size_t i = 0; const Rows& rows : tables_of(curve)) {
    std::vector<double> cells;
    for (const std::vector<double>& row : rows) cells.insert(cells.end(), row.begin(), row.end());
    checkpoint.set(kTableNames.at(i), {std::ssize(rows), kTableWidths.at(i)}, cells);
    ++i;
  }
  for (const auto& [name, means] : reports_of(curve))
    checkpoint.set(fmt::format("{}{}", kReportKey, name), {std::ssize(means)}, means);
}

std::pair<TrainingRecord, ArrayFile> SeedFolder::read_checkpoint() const {
  ArrayFile file = ArrayFile::read(checkpoint());
  rl::require_checkpoint(file);
  if (!file.unseal().value_or(false))
    file.fail(
        "it was altered, for its checksum does not match; restore it, or delete the checkpoints to start "
        "over");
  migration::upgrade_checkpoint(file);
  Tables tables;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const std::int64_t width = kTableWidths.at(i);
    const std::vector cells =
        file.get<double>(kTableNames.at(i), {file.sizes(kTableNames.at(i)).at(0), width});
    for (auto row = cells.begin(); row != cells.end(); row += width)
      tables.at(i).emplace_back(row, row + width);
  }
  Reports reports;
  for (const std::string& name : file.names()) {
    if (name.starts_with(kReportKey))
      reports[name.substr(kReportKey.size())] = file.get<double>(name, {std::ssize(tables[0])});
  }
  const TrainingRecord record{
      settings_in(file.metadata), {.snapshots = snapshots_in(tables, reports)}, played_in(file.metadata)};
  return {record, std::move(file)};
}

std::optional<TrainingRecord> SeedFolder::read_result() const {
  if (!exists(result())) return {};
  try {
    Tree tree = parse_json(read_whole(result()), /*throws=*/true);
    if (tree.at("format") != kResultFormat)
      throw InputError(
          "{} has the format {}, and this version reads \"{}\"; use the newer acerlab that wrote it",
          result().string(), tree.at("format").dump(), kResultFormat);
    migration::upgrade_result(tree);
    Tables tables;
    for (std::size_t i = 0; i < tables.size(); ++i) {
      for (const Tree& row : tree.at(kTableNames.at(i))) {
        std::vector<double>& cells = tables.at(i).emplace_back();
        for (const Tree& cell : row) cells.push_back(cell.is_null() && i > 0 ? NAN : cell.get<double>());
      }
    }
    Reports reports;
    for (const auto& [name, means] : tree.value("reports", Tree::object_t())) {
      for (const Tree& mean : means) reports[name].push_back(mean.is_null() ? NAN : mean.get<double>());
    }
    const Curve curve{tree.at("seed"), snapshots_in(tables, reports), tree.at("diverged")};
    TrainingRecord record{tree.at("settings").get<Fingerprint>(), curve, curve.played()};
    record.settings["seed"] = std::to_string(curve.seed);
    if (curve.diverged || !curve.snapshots.empty()) return record;
  } catch (const Tree::exception&) {    // NOLINT(bugprone-empty-catch): it is reported below
  } catch (const std::out_of_range&) {  // NOLINT(bugprone-empty-catch)
  }
  throw InputError("{} is damaged; restore it, or delete it to train that seed again", result().string());
}

void SeedFolder::save_result_if_longer(const TrainingRecord& result) const {
  const std::optional<TrainingRecord> before = read_result();
  if (before && before->played >= result.played) return;
  if (before) migration::before_replacing_result(this->result(), before->settings);
  Tree tree{{"format", kResultFormat},
            {"seed", result.curve.seed},
            {"diverged", result.curve.diverged},
            {"settings", result.settings}};
  for (std::size_t i = 0; const Rows& rows : tables_of(result.curve)) {
    Tree& table = tree[kTableNames.at(i++)] = rows;
    for (Tree& row : table) row[0] = row[0].get<int>();
  }
  if (const Reports reports = reports_of(result.curve); !reports.empty()) tree["reports"] = reports;
  write_whole(this->result(), tree.dump() + '\n');
}

std::optional<TrainingRecord> SeedFolder::policy_record() const {
  const auto metadata = intact_metadata(policy());
  if (!metadata || !metadata->contains(kPlayed)) return {};
  return TrainingRecord{.settings = settings_in(*metadata), .played = played_in(*metadata)};
}

bool SeedFolder::has_intact_policy() const { return intact_metadata(policy()).has_value(); }

void SeedFolder::save_policy_if_newer(const rl::Policy& policy, const TrainingRecord& record) const {
  const std::optional<TrainingRecord> finished = read_result();
  if (finished && (!record.is_final() || record.played <= finished->played)) return;
  if (const std::optional<TrainingRecord> before = policy_record()) {
    const bool goes_on =
        record.is_final() && difference(before->settings, record.settings, Growth::kAllowed).empty();
    if (record.played < before->played || (before->is_final() && !goes_on)) return;
  } else if (has_intact_policy() && !migration::may_replace_policy(this->policy(), checkpoint(),
                                                                   finished.has_value(), record.is_final())) {
    return;
  }
  ArrayFile file = policy.file();
  describe(file, record.played, without_evaluation_settings(record.settings));
  file.seal();
  file.write(this->policy());
}

void SeedFolder::save_best_if_better(const rl::Policy& policy, const TrainingRecord& record,
                                     bool regular) const {
  const std::vector<Snapshot>& snapshots = record.curve.snapshots;
  const double reward = snapshots.back().score.reward;
  const auto number = [](const auto& metadata, const char* key) {
    const Tree stored = parse_json(metadata.contains(key) ? metadata.at(key) : "", /*throws=*/false);
    return stored.is_number() ? stored.get<double>() : NAN;
  };
  const auto is_outgrown = [&](const auto& metadata) {
    const double played = number(metadata, kPlayed);
    return played < record.played && std::ranges::count(snapshots, played, &Snapshot::played) == 0;
  };
  if (exists(regular_best())) {
    if (const auto last = intact_metadata(best()); !last || is_outgrown(*last))
      std::filesystem::rename(regular_best(), best());
  }
  const auto is_better = [&](const Snapshot& snapshot) { return snapshot.score.reward > reward; };
  if (std::ranges::any_of(snapshots, is_better) && exists(best())) return;

  const auto before = intact_metadata(best());
  const bool is_comparable = before && !is_outgrown(*before) &&
                             difference(settings_in(*before), record.settings, Growth::kAllowed).empty();
  if (is_comparable && number(*before, kReward) > reward) return;
  if (is_comparable && !regular && number(*before, kPlayed) < record.played)
    write_whole(regular_best(), read_whole(best()));
  ArrayFile file = policy.file();
  describe(file, record.played, without_length(without_evaluation_settings(record.settings)));
  file.metadata[kReward] = fmt::format("{}", reward);
  file.seal();
  file.write(best());
  if (regular) std::filesystem::remove(regular_best());
}

double SeedFolder::seconds() const {
  Tree tree = parse_json(read_whole(time()), /*throws=*/false);
  return tree.contains("seconds") && tree["seconds"].is_number() ? tree["seconds"].get<double>() : 0;
}

std::string SeedFolder::hardware() const {
  Tree tree = parse_json(read_whole(time()), /*throws=*/false);
  return tree.contains("hardware") && tree["hardware"].is_string() ? tree["hardware"].get<std::string>() : "";
}

void SeedFolder::write_time(double seconds, const std::string& hardware) const {
  write_whole(time(), Tree{{"seconds", seconds}, {"hardware", hardware}}.dump() + '\n');
}

}  // namespace acerlab::lab
