// A run on disk: config.toml, metrics.csv, a folder a seed, and copies of the files that it started from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "app/config.h"
#include "app/scores.h"

namespace acerlab::app {

/// The evaluation of every seed after some dialogues of training.
struct Snapshot {
  int dialogues = 0;
  Scores scores;
};

class RunFolder {
 public:
  /// Starts a run at `path`. An InputError if anything is there already, or it cannot be made. Of two
  /// programs that ask for one folder, only one gets it.
  static RunFolder create(const std::filesystem::path& path, const Config& config);
  /// Starts one at the first of runs/NAME-1, runs/NAME-2, ... that does not exist.
  static RunFolder create_numbered(const std::string& name, const Config& config);
  /// An InputError unless there is a run at `path`.
  static RunFolder open(const std::filesystem::path& path);
  /// The same, where all that counts is its policies: a run's own `start` folder will do too.
  static RunFolder of_policies(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path config() const { return path_ / "config.toml"; }
  std::filesystem::path metrics() const { return path_ / "metrics.csv"; }
  std::filesystem::path policy(std::uint64_t seed) const { return folder_of(seed) / "policy.safetensors"; }
  std::filesystem::path checkpoint(std::uint64_t seed) const {
    return folder_of(seed) / "checkpoint.safetensors";
  }
  /// The seeds that have a folder, in rising order. An InputError if there is none.
  std::vector<std::uint64_t> seeds() const;
  /// The one of them that --seed names, or else the first.
  std::uint64_t chosen_seed(const Arguments& flags) const;
  /// For each seed of a new run, the one here that it starts from: the same if there is such, else the first.
  std::vector<std::uint64_t> seeds_for(const Config& config) const;
  /// Whether this holds a copy, byte for byte, of each file that a run under `config` starts from.
  bool holds_inputs_of(const Config& config) const;

  void append(const Snapshot& snapshot) const;
  /// The last snapshot in metrics.csv up to `dialogues`; it has no scores if there is none.
  Snapshot last_snapshot(int dialogues) const;
  /// Drops the rows after `dialogues`, which a run that goes on from there will write again.
  void rewind(int dialogues) const;

 private:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}
  std::filesystem::path folder_of(std::uint64_t seed) const {
    return path_ / ("seed-" + std::to_string(seed));
  }

  std::filesystem::path path_;
};

}  // namespace acerlab::app
