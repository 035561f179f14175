// A run on disk: config.toml, metrics.csv, one folder per seed, and copies of its input files.
// docs/formats.md describes the files, and docs/glossary.md defines snapshot, fingerprint and study.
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

/// Maps the relative path of each copy in a run's folder to the input file that it is copied from.
std::map<std::filesystem::path, std::filesystem::path> inputs_of(const Config& config);
/// Returns a single-seed config's fingerprint, which identifies input files by checksum instead of by path.
Fingerprint fingerprint_with_files(const Config& config);

Option best_option();

class RunFolder {
 public:
  /// Does not access the disk.
  explicit RunFolder(std::filesystem::path path, std::optional<FolderLock> lock = {})
      : path_(std::move(path)), lock_(std::move(lock)) {}

  // `create`, `create_numbered` and `reopen` lock the folder for as long as their result lives.
  /// Creates a run at `path`. Throws InputError if the folder is not empty or cannot be created.
  static RunFolder create(const std::filesystem::path& path, const Config& config);
  /// Creates a run at the first of runs/NAME-1, runs/NAME-2, ... that does not exist.
  static RunFolder create_numbered(const std::string& name, const Config& config);
  /// Opens a run to resume it. Throws InputError if there is none at `path`, or if it is part of a study.
  static RunFolder reopen(const std::filesystem::path& path);

  /// Throws InputError if `path` holds trained seeds, which a new run there would mistake for its own.
  static void require_untrained(const std::filesystem::path& path);
  /// Opens a run for reading, or the built-in policy if `path` is "general" and no such folder exists. Throws
  /// InputError if there is no run.
  static RunFolder open(const std::filesystem::path& path);
  /// Returns the built-in pretrained policy as a read-only run.
  static RunFolder general();
  /// Like `open`, but requires no config.toml, so it also accepts a run's copy of its initial policies.
  static RunFolder of_policies(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const std::optional<FolderLock>& lock() const { return lock_; }
  std::filesystem::path config() const { return builtin_ ? general_files().config : path_ / "config.toml"; }
  std::filesystem::path metrics() const { return path_ / "metrics.csv"; }
  std::filesystem::path diagnostics() const { return path_ / "diagnostics.csv"; }
  SeedFolder of_seed(std::uint64_t seed) const {
    return SeedFolder(path_ / ("seed-" + std::to_string(seed)));
  }
  /// Returns the path of the seed's latest policy, or of its best. Throws InputError if it has no best one.
  std::filesystem::path policy(std::uint64_t seed, bool best = false) const;
  bool is_builtin() const { return builtin_; }

  /// Reads config.toml. Unless `to_train` is set, a built-in algorithm may substitute for an unknown one.
  Settings settings(bool to_train = false) const;
  /// Returns the seeds whose folders are not empty, in no particular order.
  std::vector<std::uint64_t> begun_seeds() const;
  /// Returns `begun_seeds()` in ascending order. Throws InputError if there are none.
  std::vector<std::uint64_t> seeds() const;
  /// Returns the seed of this run that initialises each `wanted` seed: the same if present, else the first.
  std::vector<std::uint64_t> seeds_for(std::vector<std::uint64_t> wanted) const;
  /// Returns whether this folder holds a byte-identical copy of each of the config's input files.
  bool holds_inputs_of(const Config& config) const;

  /// Writes the input copies and parsed tables, then config.toml, which marks a run, then the seed folders.
  void fill(const Config& config) const;
  // These write both metrics.csv and diagnostics.csv.
  void write_metrics(const std::vector<Curve>& curves) const;
  void append_metrics(const SeedSnapshots& snapshots) const;

 private:
  std::vector<std::uint64_t> seed_folders() const;

  std::filesystem::path path_;
  std::optional<FolderLock> lock_;
  bool builtin_ = false;
};

}  // namespace acerlab::lab
