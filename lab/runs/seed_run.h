// One seed of a run: its config, and the progress that its folder records.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lab/runs/seed_folder.h"
#include "lab/settings/config.h"
#include "rl/environment.h"

namespace acerlab::lab {

struct SeedRun {
  /// Loads `result`, `policy` and, if the seed is unfinished, `checkpoint` from the folder. Throws InputError
  /// if the result or the checkpoint is damaged.
  void look_up();
  /// Throws InputError if the saved work used other settings, or is longer than the config asks for.
  void require_consistent() const;

  bool finished() const { return result && (result->curve.diverged || result->played >= config.length()); }
  /// Returns the episode or step count at which training resumes. Without a checkpoint, it restarts at 0.
  int played() const { return finished() ? config.length() : checkpoint ? checkpoint->played : 0; }
  /// Returns the learning curve of the result or of the checkpoint, whichever is longer.
  Curve curve() const;

  Config config;  ///< a single-seed config
  SeedFolder folder;
  std::optional<TrainingRecord> result, checkpoint, policy;
  int variant = 0;  ///< in a sweep, the index of the seed's combination of settings in Study::variants
};

/// Seeds that can train side by side, because only their per-seed hyperparameters differ.
using SeedGroup = std::vector<SeedRun>;

/// The checkpoints of seeds that train together. They are replaced all at once or not at all.
class Checkpoints {
 public:
  /// Completes or rolls back a `write` that was interrupted when a process was killed.
  explicit Checkpoints(const SeedGroup& seeds);

  /// Writes `make(learner)` for each seed, with a checksum. If writing fails, the old checkpoints remain.
  void write(const std::function<ArrayFile(int learner)>& make) const;

 private:
  void settle() const;

  std::vector<std::filesystem::path> paths_;
};

std::vector<rl::LearnerSettings> learner_settings(const SeedGroup& seeds);

/// If a program added the config's algorithm, gives each seed the hash of its loss, so that an edit is
/// noticed. A loss that reads the values of tensors cannot be recorded, and so gets none.
void hash_losses(Config& config, const rl::Spaces& spaces, Device device);

/// Recovers from any interrupted checkpoint write, and then calls `look_up` on each seed.
void look_up(SeedGroup& seeds);

/// Returns how many of the seeds fit in the device's memory at once.
int max_seeds_in_memory(const SeedGroup& seeds, Device device, const rl::Environment& environment);

/// Splits the seeds into the fewest groups of at most `most` seeds. The sizes differ by at most 1.
std::vector<SeedGroup> split(const SeedGroup& seeds, int most);

/// Returns the unfinished seeds, grouped by equal progress, with the least advanced group first.
std::vector<SeedGroup> unfinished(const SeedGroup& seeds);

}  // namespace acerlab::lab
