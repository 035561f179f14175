// What one seed of a run keeps on disk. docs/formats.md describes each file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lab/runs/scores.h"
#include "lab/settings/fingerprint.h"
#include "rl/policy.h"

namespace acerlab::lab {

/// A seed's snapshots.
struct Curve {
  /// Returns where the last snapshot was, or 0.
  int played() const { return snapshots.empty() ? 0 : snapshots.back().played; }

  std::uint64_t seed = 0;
  std::vector<Snapshot> snapshots;
  bool diverged = false;  ///< after the last of them
};

/// What a policy, a result or a checkpoint says of the training behind it.
struct TrainingRecord {
  /// Puts it beside the learner's own arrays in a checkpoint.
  void add_to(ArrayFile& checkpoint) const;
  bool is_final() const { return played == planned_length(settings); }

  Fingerprint settings;
  Curve curve;
  int played = 0;
};

/// Whoever calls it, it never replaces a policy or a result by one that had fewer episodes. A finished seed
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

  // These are an InputError if the file is damaged.
  /// Nothing until the seed has finished.
  std::optional<TrainingRecord> read_result() const;
  /// Of a seed that has one.
  std::pair<TrainingRecord, ArrayFile> read_checkpoint() const;
  /// Without a curve. Nothing if the policy is missing or damaged, or does not say how long it trained.
  std::optional<TrainingRecord> policy_record() const;

  bool has_intact_policy() const;

  /// Writes it unless that would lose work.
  void offer_policy(const rl::Policy& policy, const TrainingRecord& record) const;
  /// Writes it if the reward of the record's last snapshot is at least that of the best so far. A snapshot
  /// that is not `regular` only ends the run, and a longer run would not have it. So the best before it is
  /// set aside, and comes back when the run goes past it.
  void offer_best(const rl::Policy& policy, const TrainingRecord& record, bool regular) const;
  void offer_result(const TrainingRecord& result) const;

  /// The time spent on the seed so far, or 0 if that is not known.
  double seconds() const;
  /// The Hardware::model that it last trained on, or nothing if that is not known.
  std::string hardware() const;
  void write_time(double seconds, const std::string& hardware) const;

 private:
  std::filesystem::path regular_best() const { return path_ / "best.regular.safetensors"; }

  std::filesystem::path path_;
};

}  // namespace acerlab::lab
