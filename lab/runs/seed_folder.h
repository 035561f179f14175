// The files of one seed of a run (see docs/formats.md). A snapshot is a periodic evaluation during training.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lab/runs/scores.h"
#include "lab/settings/fingerprint.h"
#include "rl/policy.h"

namespace acerlab::lab {

/// A seed's learning curve.
struct Curve {
  /// Returns the episode or step count of the last snapshot, or 0.
  int played() const { return snapshots.empty() ? 0 : snapshots.back().played; }

  std::uint64_t seed = 0;
  std::vector<Snapshot> snapshots;
  bool diverged = false;  ///< whether training diverged after the last snapshot
};

/// What a policy, result or checkpoint file records about the training that produced it.
struct TrainingRecord {
  /// Adds this record to a checkpoint, next to the learner's own arrays.
  void add_to(ArrayFile& checkpoint) const;
  bool is_final() const { return played == planned_length(settings); }

  Fingerprint settings;
  Curve curve;
  int played = 0;
};

/// The `save_` methods never replace a policy or a result with one that had less training. A finished seed
/// keeps both until it finishes a longer run.
class SeedFolder {
 public:
  explicit SeedFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path policy() const { return path_ / "policy.safetensors"; }
  std::filesystem::path best() const { return path_ / "best.safetensors"; }
  std::filesystem::path checkpoint() const { return path_ / "checkpoint.safetensors"; }
  std::filesystem::path result() const { return path_ / "result.json"; }
  std::filesystem::path time() const { return path_ / "time.json"; }

  /// Returns nullopt until the seed has finished. Throws InputError if the file is damaged.
  std::optional<TrainingRecord> read_result() const;
  /// Throws InputError if the checkpoint is missing or damaged.
  std::pair<TrainingRecord, ArrayFile> read_checkpoint() const;
  /// Returns the policy's record without a curve, or nullopt if the file is missing, damaged or has none.
  std::optional<TrainingRecord> policy_record() const;

  bool has_intact_policy() const;

  void save_policy_if_newer(const rl::Policy& policy, const TrainingRecord& record) const;
  /// Saves the policy if the record's last snapshot has the highest reward so far. `regular` is false for a
  /// final snapshot off the evaluation schedule, which a longer run would not take. The previous best is then
  /// backed up, and restored if the run is extended.
  void save_best_if_better(const rl::Policy& policy, const TrainingRecord& record, bool regular) const;
  void save_result_if_longer(const TrainingRecord& result) const;

  /// Returns the training time spent on the seed so far, or 0 if it is unknown.
  double seconds() const;
  /// Returns the description of the hardware that the seed last trained on, or "" if it is unknown.
  std::string hardware() const;
  void write_time(double seconds, const std::string& hardware) const;

 private:
  std::filesystem::path regular_best() const { return path_ / "best.regular.safetensors"; }

  std::filesystem::path path_;
};

}  // namespace acerlab::lab
