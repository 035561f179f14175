// One seed of a run: what is asked of it, and how far its folder says that it has come.
#pragma once

#include <optional>
#include <vector>

#include "app/config.h"
#include "app/seed_folder.h"

namespace acerlab::app {

struct Trainee {
  /// Reads the records, but no finished seed's checkpoint. An InputError if a result or a checkpoint is
  /// damaged.
  void look_up();
  /// An InputError if the folder's work was done under other settings, or is more than they ask for.
  void require_consistent() const;

  bool finished() const { return result && (result->curve.diverged || result->played >= config.dialogues); }
  /// Where training goes on from. Without a checkpoint, a longer run must repeat the shorter one.
  int played() const { return finished() ? config.dialogues : checkpoint ? checkpoint->played : 0; }
  /// The longest that is known.
  Curve curve() const;

  Config config;  ///< with one seed
  SeedFolder folder;
  std::optional<Record> result, checkpoint, policy;
};

/// Looks each up, once any write of checkpoints that a killed process left has been settled.
void look_up(std::vector<Trainee>& trainees);

/// The indices of those that are not finished, in parties that have come equally far, and so can train
/// together. The furthest behind come first.
std::vector<std::vector<int>> parties_of(const std::vector<Trainee>& trainees);

}  // namespace acerlab::app
