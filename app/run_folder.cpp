#include "app/run_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <system_error>

#include "app/config_file.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeader = "dialogues,seed,success,reward,turns\n";
constexpr std::size_t kColumns = 5;
constexpr const char* kDomainFolder = "domain";
constexpr const char* kStartFolder = "start";
constexpr const char* kTranscripts = "pretrain.jsonl";

/// `mode` is fopen's.
void write(const fs::path& path, const char* mode, std::string_view text) {
  std::FILE* const file = std::fopen(path.c_str(), mode);
  if (file != nullptr) {
    const bool whole = std::fwrite(text.data(), 1, text.size(), file) == text.size();
    if (std::fclose(file) == 0 && whole) return;
  }
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

[[noreturn]] void refuse_folder(const fs::path& path, const std::error_code& cause) {
  throw InputError(fmt::format("cannot start a run in {}: {}; give another folder with --out", path.string(),
                               cause.message()));
}

/// The files that a run starts from, by the places of their copies in its folder.
std::map<fs::path, fs::path> inputs_of(const Config& config) {
  std::map<fs::path, fs::path> inputs;
  for (const fs::path file : sim::domain_files(config.domain)) inputs[kDomainFolder / file.filename()] = file;
  if (config.pretraining.transcripts) inputs[kTranscripts] = *config.pretraining.transcripts;
  if (!config.init_from) return inputs;
  const RunFolder source = RunFolder::of_policies(*config.init_from);
  for (const std::uint64_t seed : source.seeds_for(config))
    inputs[kStartFolder / source.policy(seed).lexically_relative(source.path())] = source.policy(seed);
  return inputs;
}

/// As config.toml has it: it names the copies, from its own folder.
Config self_contained(Config config) {
  if (!sim::domain_files(config.domain).empty())
    config.domain = kDomainFolder / fs::path(config.domain).filename();
  if (config.init_from) config.init_from = kStartFolder;
  if (config.pretraining.transcripts) config.pretraining.transcripts = kTranscripts;
  return config;
}

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string rows_of(const Snapshot& snapshot) {
  std::string rows;
  for (const auto& [seed, score] : snapshot.scores) {
    rows +=
        fmt::format("{},{},{},{},{}\n", snapshot.dialogues, seed, score.success, score.reward, score.turns);
  }
  return rows;
}

std::vector<Snapshot> read_snapshots(const fs::path& path, int last_dialogue) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) {
    throw InputError(fmt::format("cannot read {}; restore it, or start the run again", path.string()));
  }
  std::vector<Snapshot> snapshots;
  for (int number = 2; std::getline(file, line); ++number) {
    if (canonical(line).empty()) continue;
    const Value row{fmt::format("{}:{}", path.string(), number), line};
    const std::vector<Value> cells = row.items();
    if (file.eof() && cells.size() < kColumns) break;  // cut off while it was written
    const int dialogues = cells[0].number<int>(kCount);
    if (dialogues > last_dialogue) break;
    if (cells.size() != kColumns) row.refuse("a row of " + canonical(kHeader));
    if (snapshots.empty() || snapshots.back().dialogues != dialogues) snapshots.push_back({dialogues});
    constexpr Range kAny{-std::numeric_limits<double>::max()};
    snapshots.back().scores.push_back(
        {static_cast<std::uint64_t>(cells[1].number<std::int64_t>(kNotNegative)),
         {cells[2].number<double>(kFraction), cells[3].number<double>(kAny),
          cells[4].number<double>(kNotNegative)}});
  }
  return snapshots;
}

}  // namespace

RunFolder RunFolder::create(const fs::path& path, const Config& config) {
  RunFolder folder(path);
  try {
    fs::create_directories(path);
    if (!fs::is_empty(path)) {
      throw InputError(fmt::format(
          "{} is not empty; give --out a new folder, or continue its run with --resume", path.string()));
    }
    // "x" fails if the file exists, which settles a race for the folder.
    write(folder.config(), "wx", config_text(self_contained(config)));
  } catch (const std::system_error& error) {
    refuse_folder(path, error.code());
  }
  for (const auto& [place, file] : inputs_of(config)) {
    fs::create_directories(path / place.parent_path());
    write(path / place, "w", contents(file));
  }
  write(folder.metrics(), "w", kHeader);
  for (const rl::Member& member : config.members()) fs::create_directory(folder.folder_of(member.seed));
  return folder;
}

RunFolder RunFolder::create_numbered(const std::string& name, const Config& config) {
  const fs::path runs = "runs";
  std::error_code error;
  fs::create_directory(runs, error);
  if (error) refuse_folder(runs, error);
  for (int number = 1;; ++number) {
    const fs::path path = runs / fmt::format("{}-{}", name, number);
    if (fs::create_directory(path, error)) return create(path, config);
    if (error && error != std::errc::file_exists) refuse_folder(path, error);
  }
}

RunFolder RunFolder::open(const fs::path& path) {
  RunFolder folder(path);
  std::error_code error;
  if (!fs::is_regular_file(folder.config(), error)) {
    throw InputError(fmt::format("{} {}; give a folder that acerlab train made", path.string(),
                                 fs::exists(path, error) ? "holds no config.toml" : "does not exist"));
  }
  return folder;
}

RunFolder RunFolder::of_policies(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error))
    throw InputError(fmt::format("there is no folder {}; give one that acerlab train made", path.string()));
  return RunFolder(path);
}

std::vector<std::uint64_t> RunFolder::seeds() const {
  std::vector<std::uint64_t> seeds;
  for (const fs::path& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.filename();
    std::uint64_t seed = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), seed);
    if (folder_of(seed).filename() == name) seeds.push_back(seed);
  }
  if (seeds.empty()) {
    throw InputError(fmt::format(
        "{} holds no seed-S/policy.safetensors; give a folder that acerlab train made", path_.string()));
  }
  std::ranges::sort(seeds);
  return seeds;
}

std::uint64_t RunFolder::chosen_seed(const Arguments& flags) const {
  const std::vector<std::uint64_t> here = seeds();
  const std::uint64_t seed = number_or<std::int64_t>(flags, "seed", kSeeds, here.front());
  if (std::ranges::count(here, seed) == 0)
    flags.at("seed").refuse(fmt::format("one of the run's, from {} to {}", here.front(), here.back()));
  return seed;
}

std::vector<std::uint64_t> RunFolder::seeds_for(const Config& config) const {
  const std::vector<std::uint64_t> here = seeds();
  std::vector<std::uint64_t> chosen;
  for (const rl::Member& member : config.members())
    chosen.push_back(std::ranges::binary_search(here, member.seed) ? member.seed : here.front());
  return chosen;
}

bool RunFolder::holds_inputs_of(const Config& config) const {
  return std::ranges::all_of(inputs_of(config), [this](const auto& input) {
    return fs::exists(path_ / input.first) && contents(path_ / input.first) == contents(input.second);
  });
}

void RunFolder::append(const Snapshot& snapshot) const { write(metrics(), "a", rows_of(snapshot)); }

Snapshot RunFolder::last_snapshot(int dialogues) const {
  const std::vector<Snapshot> snapshots = read_snapshots(metrics(), dialogues);
  return snapshots.empty() ? Snapshot() : snapshots.back();
}

void RunFolder::rewind(int dialogues) const {
  std::string text(kHeader);
  for (const Snapshot& snapshot : read_snapshots(metrics(), dialogues)) text += rows_of(snapshot);
  const fs::path draft = metrics().concat(".partial");
  write(draft, "w", text);
  fs::rename(draft, metrics());
}

}  // namespace acerlab::app
