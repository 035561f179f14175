// A run on disk: config.toml, metrics.csv, a folder a seed, and copies of the files that it started from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lab/general/general.h"
#include "lab/runs/folder_lock.h"
#include "lab/runs/scores.h"
#include "lab/runs/seed_folder.h"
#include "lab/settings/config.h"

namespace acerlab::lab {

/// The files that a run starts from, by the places of their copies in its folder.
std::map<std::filesystem::path, std::filesystem::path> inputs_of(const Config& config);
/// That of a config with one seed, in which those files count by their contents and not by their places.
Fingerprint fingerprint_with_files(const Config& config);

/// The switch `best`.
Option best_option();

class RunFolder {
 public:
  /// It looks at nothing on the disk.
  explicit RunFolder(std::filesystem::path path, std::optional<FolderLock> lock = {})
      : path_(std::move(path)), lock_(std::move(lock)) {}

  // These three hold the folder against other processes, for as long as the result lives.
  /// Starts a run at `path`. An InputError if anything is there already, or it cannot be made.
  static RunFolder create(const std::filesystem::path& path, const Config& config);
  /// Starts one at the first of runs/NAME-1, runs/NAME-2, ... that does not exist.
  static RunFolder create_numbered(const std::string& name, const Config& config);
  /// An InputError unless there is a run at `path` that is not part of a study.
  static RunFolder reopen(const std::filesystem::path& path);

  /// An InputError if `path` holds trained seeds, which a new run there would take for its own.
  static void require_untrained(const std::filesystem::path& path);
  /// To read from. An InputError unless there is a run at `path`, or that is "general" and
  /// no folder has that name.
  static RunFolder open(const std::filesystem::path& path);
  /// The policy that ships, whatever is on the disk. It can only be read.
  static RunFolder general();
  /// As `open`, where all that counts is its policies: a run's own `start` folder will do too.
  static RunFolder of_policies(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const std::optional<FolderLock>& lock() const { return lock_; }
  std::filesystem::path config() const { return ships_ ? general_files().config : path_ / "config.toml"; }
  std::filesystem::path metrics() const { return path_ / "metrics.csv"; }
  std::filesystem::path diagnostics() const { return path_ / "diagnostics.csv"; }
  SeedFolder of_seed(std::uint64_t seed) const {
    return SeedFolder(path_ / ("seed-" + std::to_string(seed)));
  }
  /// That of the seed's last snapshot, or of its `best`, for which it is an InputError to have none.
  std::filesystem::path policy(std::uint64_t seed, bool best = false) const;
  bool ships() const { return ships_; }

  /// What config.toml holds. Unless it is `to_train`, an algorithm's stand-in will do.
  Settings settings(bool to_train = false) const;
  /// The seeds whose folders hold any file, in no order.
  std::vector<std::uint64_t> begun_seeds() const;
  /// The same in rising order. An InputError if there is none.
  std::vector<std::uint64_t> seeds() const;
  /// For each seed of a new run, the one here that it starts from: the same if there is such, else the first.
  std::vector<std::uint64_t> seeds_for(std::vector<std::uint64_t> wanted) const;
  /// Whether this holds a copy, byte for byte, of each file that a run under `config` starts from.
  bool holds_inputs_of(const Config& config) const;

  /// Writes the copies and the domains as they were understood, then config.toml, which makes it a run, and
  /// then the seeds' folders.
  void fill(const Config& config) const;
  // These write the diagnostics too.
  void write_metrics(const std::vector<Curve>& curves) const;
  void append_metrics(const SeedSnapshots& snapshots) const;

 private:
  std::vector<std::uint64_t> seed_folders() const;

  std::filesystem::path path_;
  std::optional<FolderLock> lock_;
  bool ships_ = false;
};

}  // namespace acerlab::lab
