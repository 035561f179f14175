#include "lab/runs/run_folder.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <ranges>
#include <system_error>

#include "engine/error.h"
#include "engine/files.h"
#include "lab/migration/migration.h"
#include "lab/tasks/domain_files.h"

namespace acerlab::lab {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStartFolder = "start";
constexpr const char* kErrors = "errors.json";
constexpr const char* kTranscripts = "pretrain.jsonl";

/// Returns the config as config.toml stores it, with relative paths to the run's copies of its input files.
Config self_contained(Config config) {
  config = with_domain_copies(std::move(config), "");
  if (config.init_from) config.init_from = kStartFolder;
  if (config.errors) config.errors = kErrors;
  if (config.pretraining.transcripts) config.pretraining.transcripts = kTranscripts;
  return config;
}

bool is_general(const fs::path& path) { return path == kGeneralPolicy && !is_directory(path); }

std::string metrics_row(std::uint64_t seed, const Snapshot& snapshot) {
  const auto& [episodes, steps] = snapshot.counters;
  const auto& [success, reward, turns] = snapshot.score;
  return fmt::format("{},{},{},{},{},{}\n", episodes, seed, success, reward, turns, steps_text(steps));
}

std::string diagnostics_row(std::uint64_t seed, const Snapshot& snapshot) {
  if (!snapshot.diagnostics) return "";
  std::string row = fmt::format("{},{}", snapshot.counters.episodes, seed);
  for (const double mean : *snapshot.diagnostics)
    row += std::isnan(mean) ? "," : fmt::format(",{}", static_cast<float>(mean));
  return row + '\n';
}

constexpr const char* kReports = "reports.csv";
constexpr const char* kReportsHeader = "dialogues,seed,name,mean\n";

std::string report_rows(std::uint64_t seed, const Snapshot& snapshot) {
  std::string rows;
  for (const auto& [name, mean] : snapshot.diagnostics.value_or(rl::kNoDiagnostics).reports)
    rows += fmt::format("{},{},{},{}\n", snapshot.counters.episodes, seed, name, static_cast<float>(mean));
  return rows;
}

void write_if_changed(const fs::path& path, const std::string& text) {
  if (!fs::exists(path) || read_whole(path) != text) write_whole(path, text);
}

void append(const fs::path& path, const std::string& text) {
  if (!(std::ofstream(path, std::ios::app) << text << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

Option best_option() {
  return {"best", "", "Take each seed's policy of its best snapshot, and not its last"};
}

std::map<fs::path, fs::path> inputs_of(const Config& config) {
  std::map<fs::path, fs::path> inputs = domain_inputs(config);
  if (config.pretraining.transcripts) inputs[kTranscripts] = *config.pretraining.transcripts;
  if (config.errors) inputs[kErrors] = *config.errors;
  if (!config.init_from) return inputs;
  const RunFolder source = RunFolder::of_policies(*config.init_from);
  for (const std::uint64_t seed : source.seeds_for(config.seeds()))
    inputs[RunFolder(kStartFolder).policy(seed)] = source.policy(seed);
  return inputs;
}

Fingerprint fingerprint_with_files(const Config& config) {
  uLong sum = 0;
  for (const auto& [place, file] : inputs_of(config)) {
    const std::string bytes = read_whole(file);
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  Fingerprint found = fingerprint(self_contained(config));
  found[kInputFiles] = fmt::format("{:08x}", sum);
  return found;
}

RunFolder RunFolder::create(const fs::path& path, const Config& config) {
  RunFolder folder(path, FolderLock::take_new(path));
  require_untrained(path);
  folder.write_metrics({});
  folder.fill(config);
  sync_directory(fs::canonical(path));
  return folder;
}

void RunFolder::require_untrained(const fs::path& path) {
  if (!fs::is_directory(path) || RunFolder(path).begun_seeds().empty()) return;
  throw InputError("{} holds trained seeds but no config.toml; restore that, or give another --out",
                   path.string());
}

RunFolder RunFolder::create_numbered(const std::string& name, const Config& config) {
  const fs::path runs = "runs";
  std::error_code error;
  fs::create_directory(runs, error);
  for (int number = 1;; ++number) {
    const fs::path path = runs / fmt::format("{}-{}", name, number);
    // If the folder cannot be created, let `create` report the reason.
    if (fs::create_directory(path, error) || (error && error != std::errc::file_exists))
      return create(path, config);
  }
}

RunFolder RunFolder::reopen(const fs::path& path) {
  if (is_general(path))
    throw InputError("general is finished; to train it further, give --init-from general");
  open(path);
  if (fs::exists(path / ".." / "study.json"))
    throw InputError("{} is part of a study; run its acerlab sweep again", path.string());
  return RunFolder(path, FolderLock::take(path));
}

RunFolder RunFolder::general() {
  RunFolder folder(kGeneralPolicy);
  folder.builtin_ = true;
  return folder;
}

RunFolder RunFolder::open(const fs::path& path) {
  if (is_general(path)) return general();
  RunFolder folder(path);
  std::error_code error;
  if (!fs::is_regular_file(folder.config(), error))
    throw InputError("{} {}; give a folder that acerlab train made", path.string(),
                     fs::exists(path, error) ? "holds no config.toml" : "does not exist");
  return folder;
}

RunFolder RunFolder::of_policies(const fs::path& path) {
  if (is_general(path)) return general();
  std::error_code error;
  if (!fs::is_directory(path, error))
    throw InputError("there is no folder {}; give one that acerlab train made", path.string());
  return RunFolder(path);
}

Settings RunFolder::settings(bool to_train) const {
  return migration::upgraded_settings(to_train ? read_config(config()) : read_config_of_policies(config()),
                                      config());
}

std::vector<std::uint64_t> RunFolder::seed_folders() const {
  if (builtin_) return configure(settings()).seeds();
  std::vector<std::uint64_t> seeds;
  for (const fs::path& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.filename();
    std::uint64_t seed = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), seed);
    if (of_seed(seed).path().filename() == name) seeds.push_back(seed);
  }
  return seeds;
}

std::vector<std::uint64_t> RunFolder::begun_seeds() const {
  std::vector<std::uint64_t> seeds = seed_folders();
  std::erase_if(seeds,
                [this](std::uint64_t seed) { return !builtin_ && fs::is_empty(of_seed(seed).path()); });
  return seeds;
}

std::vector<std::uint64_t> RunFolder::seeds() const {
  std::vector<std::uint64_t> seeds = begun_seeds();
  if (seeds.empty())
    throw InputError("{} holds no seed-S/policy.safetensors; give a folder that acerlab train made",
                     path_.string());
  std::ranges::sort(seeds);
  return seeds;
}

std::vector<std::uint64_t> RunFolder::seeds_for(std::vector<std::uint64_t> wanted) const {
  const std::vector<std::uint64_t> here = seeds();
  for (std::uint64_t& seed : wanted) seed = std::ranges::binary_search(here, seed) ? seed : here.front();
  return wanted;
}

bool RunFolder::holds_inputs_of(const Config& config) const {
  return std::ranges::all_of(inputs_of(config), [this](const auto& input) {
    return fs::exists(path_ / input.first) && read_whole(path_ / input.first) == read_whole(input.second);
  });
}

void RunFolder::fill(const Config& config) const {
  for (const auto& [place, file] : inputs_of(config)) {
    fs::create_directories(path_ / place.parent_path());
    write_if_changed(path_ / place, read_whole(file));
  }
  store_domains(config, path_);
  write_if_changed(this->config(), config_text(self_contained(config)));
  for (const std::uint64_t seed : config.seeds()) fs::create_directory(of_seed(seed).path());
}

void RunFolder::write_metrics(const std::vector<Curve>& curves) const {
  std::map<int, std::string> scores, means, reports;
  for (const Curve& curve : curves) {
    for (const Snapshot& snapshot : curve.snapshots) {
      scores[snapshot.played] += metrics_row(curve.seed, snapshot);
      means[snapshot.played] += diagnostics_row(curve.seed, snapshot);
      reports[snapshot.played] += report_rows(curve.seed, snapshot);
    }
  }
  const auto rows = [](const auto& by_snapshot) {
    return fmt::to_string(fmt::join(by_snapshot | std::views::values, ""));
  };
  write_whole(metrics(), "dialogues,seed,success,reward,turns,steps\n" + rows(scores));
  write_whole(diagnostics(),
              fmt::format("dialogues,seed,{}\n{}", fmt::join(rl::kDiagnosticNames, ","), rows(means)));
  if (!rows(reports).empty() || exists(path_ / kReports))
    write_whole(path_ / kReports, kReportsHeader + rows(reports));
}

void RunFolder::append_metrics(const SeedSnapshots& snapshots) const {
  std::string scores, means, reports;
  for (const auto& [seed, snapshot] : snapshots) {
    scores += metrics_row(seed, snapshot);
    means += diagnostics_row(seed, snapshot);
    reports += report_rows(seed, snapshot);
  }
  append(metrics(), scores);
  append(diagnostics(), means);
  if (!reports.empty()) append(path_ / kReports, (exists(path_ / kReports) ? "" : kReportsHeader) + reports);
}

fs::path RunFolder::policy(std::uint64_t seed, bool best) const {
  if (!best) return builtin_ ? general_files().policy : of_seed(seed).policy();
  if (builtin_ || !exists(of_seed(seed).best()))
    throw InputError("{} has kept no best policy; leave out --best", of_seed(seed).path().string());
  return of_seed(seed).best();
}

}  // namespace acerlab::lab
