#include "lab/runs/seed_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/json.h"
#include "rl/trainer.h"

namespace acerlab::lab {
namespace {

using Tree = nlohmann::json;

constexpr const char* kResultFormat = "acerlab result 1";
constexpr const char* kPlayed = "dialogues";  // in the metadata of policies and checkpoints
constexpr std::string_view kSettingKey = "setting.";
constexpr const char* kSnapshots = "snapshots";
constexpr std::int64_t kSnapshotColumns = 4;
constexpr const char* kDiagnostics = "diagnostics";
constexpr std::int64_t kDiagnosticColumns = 1 + rl::kDiagnosticNames.size();
constexpr const char* kReward = "reward";  // in the metadata of the best policy

/// Nothing if the file is missing or damaged.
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

/// For a file of the first release. It does not say how it was made, so what replaces it may be worse.
void keep_earlier(const std::filesystem::path& path) {
  const std::filesystem::path copy =
      std::filesystem::path(path).replace_extension("earlier" + path.extension().string());
  if (!exists(copy)) write_whole(copy, read_whole(path));
}

}  // namespace

void TrainingRecord::add_to(ArrayFile& checkpoint) const {
  describe(checkpoint, played, settings);
  std::vector<double> rows;
  for (const auto& [dialogues, score] : curve.points)
    rows.insert(rows.end(), {static_cast<double>(dialogues), score.success, score.reward, score.turns});
  checkpoint.set(kSnapshots, {std::ssize(curve.points), kSnapshotColumns}, rows);
  rows.clear();
  for (const auto& [dialogues, means] : curve.diagnostics) {
    rows.push_back(dialogues);
    rows.insert(rows.end(), means.begin(), means.end());
  }
  checkpoint.set(kDiagnostics, {std::ssize(curve.diagnostics), kDiagnosticColumns}, rows);
}

std::pair<TrainingRecord, ArrayFile> SeedFolder::read_checkpoint() const {
  ArrayFile file = ArrayFile::read(checkpoint());
  rl::require_checkpoint(file);
  if (!file.unseal().value_or(false))
    file.fail(
        "it was altered, for its checksum does not match; restore it, or delete the checkpoints to start "
        "over");
  TrainingRecord record{.settings = settings_in(file.metadata), .played = rl::episodes_in(file)};
  const std::vector rows = file.get<double>(kSnapshots, {file.sizes(kSnapshots).at(0), kSnapshotColumns});
  for (auto row = rows.begin(); row != rows.end(); row += kSnapshotColumns)
    record.curve.points.push_back({static_cast<int>(row[0]), {row[1], row[2], row[3]}});
  if (file.has(kDiagnostics)) {
    const std::vector means =
        file.get<double>(kDiagnostics, {file.sizes(kDiagnostics).at(0), kDiagnosticColumns});
    for (auto row = means.begin(); row != means.end(); row += kDiagnosticColumns)
      std::copy(row + 1, row + kDiagnosticColumns, record.curve.diagnostics[static_cast<int>(*row)].begin());
  }
  return {record, std::move(file)};
}

std::optional<TrainingRecord> SeedFolder::read_result() const {
  if (!exists(result())) return {};
  try {
    const Tree tree = parse_json(read_whole(result()), /*throws=*/true);
    if (tree.at("format") != kResultFormat)
      throw InputError(
          "{} has the format {}, and this version reads \"{}\"; use the newer acerlab that wrote it",
          result().string(), tree.at("format").dump(), kResultFormat);
    Curve curve{.seed = tree.at("seed"), .diverged = tree.at("diverged")};
    for (const Tree& row : tree.at("snapshots"))
      curve.points.push_back({row.at(0), {row.at(1), row.at(2), row.at(3)}});
    for (const Tree& row : tree.value(kDiagnostics, Tree::array())) {
      for (std::size_t i = 1; double& mean : curve.diagnostics[row.at(0)]) {
        const Tree& cell = row.at(i++);
        mean = cell.is_null() ? NAN : cell.get<double>();
      }
    }
    TrainingRecord record{tree.value("settings", Fingerprint()), curve, curve.dialogues()};
    record.settings["seed"] = std::to_string(curve.seed);
    if (!curve.diverged) record.settings["dialogues"] = std::to_string(record.played);
    if (curve.diverged || !curve.points.empty()) return record;
  } catch (const Tree::exception&) {  // NOLINT(bugprone-empty-catch): it is reported below
  }
  throw InputError("{} is damaged; restore it, or delete it to train that seed again", result().string());
}

void SeedFolder::offer_result(const TrainingRecord& result) const {
  const std::optional<TrainingRecord> before = read_result();
  if (before && before->played >= result.played) return;
  if (before && !before->settings.contains("algo")) keep_earlier(this->result());
  Tree rows = Tree::array();
  for (const auto& [dialogues, score] : result.curve.points)
    rows.push_back({dialogues, score.success, score.reward, score.turns});
  Tree diagnostics = Tree::array();
  for (const auto& [dialogues, means] : result.curve.diagnostics)
    std::ranges::copy(means, std::back_inserter(diagnostics.emplace_back(Tree::array({dialogues}))));
  const Tree tree{{"format", kResultFormat},   {kDiagnostics, diagnostics},
                  {"seed", result.curve.seed}, {"diverged", result.curve.diverged},
                  {"snapshots", rows},         {"settings", result.settings}};
  write_whole(this->result(), tree.dump() + '\n');
}

std::optional<TrainingRecord> SeedFolder::policy_record() const {
  const auto metadata = intact_metadata(policy());
  if (!metadata || !metadata->contains(kPlayed)) return {};
  const std::string& text = metadata->at(kPlayed);
  TrainingRecord record{settings_in(*metadata)};
  std::from_chars(text.data(), text.data() + text.size(), record.played);
  return record;
}

bool SeedFolder::has_intact_policy() const { return intact_metadata(policy()).has_value(); }

void SeedFolder::offer_policy(const rl::Policy& policy, const TrainingRecord& record) const {
  const std::optional<TrainingRecord> finished = read_result();
  if (finished && (!record.is_final() || record.played <= finished->played)) return;
  if (const std::optional<TrainingRecord> before = policy_record()) {
    const bool goes_on =
        record.is_final() && difference(before->settings, record.settings, Growth::kAllowed).empty();
    if (record.played < before->played || (before->is_final() && !goes_on)) return;
  } else if (has_intact_policy()) {
    // The first release's may be a finished one, unless its checkpoint is still there.
    const auto beside = intact_metadata(checkpoint());
    const bool unfinished = !finished && beside && !beside->contains(kPlayed);
    if (!unfinished && !record.is_final()) return;
    if (!unfinished) keep_earlier(this->policy());
  }
  ArrayFile file = policy.file();
  describe(file, record.played, of_weights(record.settings));
  file.seal();
  file.write(this->policy());
}

void SeedFolder::offer_best(const rl::Policy& policy, const TrainingRecord& record, bool regular) const {
  const std::vector<Curve::Point>& points = record.curve.points;
  const double reward = points.back().score.reward;
  const auto number = [](const auto& metadata, const char* key) {
    const Tree stored = parse_json(metadata.contains(key) ? metadata.at(key) : "", /*throws=*/false);
    return stored.is_number() ? stored.get<double>() : NAN;
  };
  const auto is_outgrown = [&](const auto& metadata) {
    const double played = number(metadata, kPlayed);
    return played < record.played && std::ranges::count(points, played, &Curve::Point::dialogues) == 0;
  };
  if (exists(regular_best())) {
    if (const auto last = intact_metadata(best()); !last || is_outgrown(*last))
      std::filesystem::rename(regular_best(), best());
  }
  const auto is_better = [&](const Curve::Point& point) { return point.score.reward > reward; };
  if (std::ranges::any_of(points, is_better) && exists(best())) return;

  const auto before = intact_metadata(best());
  const bool is_rival = before && !is_outgrown(*before) &&
                        difference(settings_in(*before), record.settings, Growth::kAllowed).empty();
  if (is_rival && number(*before, kReward) > reward) return;
  if (is_rival && !regular && number(*before, kPlayed) < record.played)
    write_whole(regular_best(), read_whole(best()));
  ArrayFile file = policy.file();
  describe(file, record.played, of_any_length(of_weights(record.settings)));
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
