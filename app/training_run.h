// A trainer and the folder that it writes to.
#pragma once

#include <cstdint>
#include <vector>

#include "app/config.h"
#include "app/run_folder.h"
#include "rl/trainer.h"

namespace acerlab::app {

class TrainingRun {
 public:
  /// The config and the trainer must outlive this.
  TrainingRun(const Config& config, rl::Trainer& trainer, RunFolder folder);

  /// Saves the untrained policies.
  void start();
  /// Goes back to the folder's checkpoints. A run that is complete has none, and stays complete.
  void resume();
  /// Trains up to `stop` dialogues, with a snapshot every `eval_every` and after the last of the whole run.
  /// Short of that, or if the audience stops it, it leaves checkpoints. Throws std::runtime_error once a
  /// learner has diverged.
  void train(int stop);

  const RunFolder& folder() const { return folder_; }
  const std::vector<std::uint64_t>& seeds() const { return seeds_; }
  int dialogues() const { return complete() ? config_.dialogues : trainer_.episodes(); }
  bool complete() const { return last_.dialogues == config_.dialogues; }
  /// It has no scores before the first.
  const Snapshot& last_snapshot() const { return last_; }

 private:
  int next_snapshot() const;
  int whole_steps(int dialogues) const;
  void save_policies();

  const Config& config_;
  rl::Trainer& trainer_;
  RunFolder folder_;
  std::vector<std::uint64_t> seeds_;
  Snapshot last_;
  int saved_ = 0;  // the dialogues behind the policies on disk
};

}  // namespace acerlab::app
