// One seed of a run: what is asked of it, and how far its folder says that it has come.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lab/runs/seed_folder.h"
#include "lab/settings/config.h"
#include "rl/environment.h"

namespace acerlab::lab {

struct SeedRun {
  /// Reads the three records, but no finished seed's checkpoint. An InputError if a result or a checkpoint is
  /// damaged.
  void look_up();
  /// An InputError if the folder's work was done under other settings, or is more than they ask for.
  void require_consistent() const;

  bool finished() const { return result && (result->curve.diverged || result->played >= config.length()); }
  /// Where training goes on from. Without a checkpoint, a longer run must repeat the shorter one.
  int played() const { return finished() ? config.length() : checkpoint ? checkpoint->played : 0; }
  /// The longest that is known.
  Curve curve() const;

  Config config;  ///< with one seed
  SeedFolder folder;
  std::optional<TrainingRecord> result, checkpoint, policy;
  int variant = 0;  ///< in a study, the index of the one that it belongs to
};

/// Seeds that can train together: only their scalars differ.
using SeedGroup = std::vector<SeedRun>;

/// The checkpoints of seeds that train together. They change all at once, or not at all.
class Checkpoints {
 public:
  /// Finishes or undoes a `write` in which a process was killed.
  explicit Checkpoints(const SeedGroup& seeds);

  /// Adds their checksums. If it throws, the earlier checkpoints are as they were.
  void write(const std::function<ArrayFile(int learner)>& make) const;

 private:
  void settle() const;

  std::vector<std::filesystem::path> paths_;
};

std::vector<rl::LearnerSettings> learner_settings(const SeedGroup& seeds);

/// Settles the checkpoints, and looks each seed up.
void look_up(SeedGroup& seeds);

/// How many of the seeds the device's memory holds at once.
int most_at_once(const SeedGroup& seeds, Device device, const rl::Environment& environment);

/// Splits a population into the fewest that have at most so many seeds each. Their sizes differ by at most 1.
std::vector<SeedGroup> split(const SeedGroup& seeds, int most);

/// Those that are not finished, split by how far they have come. The furthest behind are first.
std::vector<SeedGroup> unfinished(const SeedGroup& seeds);

}  // namespace acerlab::lab
