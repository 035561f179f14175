// A trainer's course through a run: its snapshots, its checkpoints and its results.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "app/checkpoints.h"
#include "app/config.h"
#include "app/fingerprint.h"
#include "app/hardware.h"
#include "app/progress.h"
#include "app/seed_folder.h"
#include "rl/trainer.h"

namespace acerlab::app {

/// One learner.
struct Trainee {
  Config config;  ///< with one seed
  SeedFolder folder;
};

/// --checkpoint-seconds.
Option checkpoint_option();
std::optional<double> checkpoint_seconds(const Arguments& flags);

class TrainingRun {
 public:
  /// Whoever follows the training.
  struct Watcher {
    /// After each snapshot, with the learners that have not diverged.
    std::function<void(int dialogues, const Scores&)> snapshot;
    /// Is asked several times a second.
    std::function<bool(int dialogues)> go_on;
    /// If it returns, the other learners go on.
    std::function<void(const std::vector<std::uint64_t>& seeds)> diverged;
  };

  /// The trainer has a learner for each trainee, and must outlive this. The caller holds their folders.
  TrainingRun(std::vector<Trainee> trainees, rl::Trainer& trainer, const Hardware& hardware);

  const Checkpoints& checkpoints() const { return checkpoints_; }
  /// Goes back to the checkpoints. An InputError unless they are whole, and were made under these settings.
  void resume();
  /// Takes the results of an earlier process, if every learner has one.
  bool recall();

  /// Trains up to `stop` dialogues, with a snapshot every `eval_every` and after the last of the whole run.
  /// It writes checkpoints at `interval` seconds, and where it stops short of the end.
  void train(int stop, std::optional<double> interval, const Watcher& watcher);
  /// Whether every learner has reached the end, or diverged.
  bool complete() const;
  /// Of a complete run: writes the results, and removes the checkpoints.
  void finish() const;

  int dialogues() const { return complete() ? schedule().dialogues : trainer_.episodes(); }
  const std::vector<Curve>& curves() const { return curves_; }

 private:
  const Config& schedule() const { return trainees_.front().config; }
  int next_snapshot() const;
  int whole_steps(int dialogues) const;
  std::vector<int> newly_diverged() const;
  void save_policies(const Watcher& watcher);
  void take_snapshot(const Watcher& watcher);
  void write_checkpoints() const;
  void write_times() const;

  std::vector<Trainee> trainees_;
  rl::Trainer& trainer_;
  Hardware hardware_;
  Checkpoints checkpoints_;
  std::vector<Fingerprint> fingerprints_;
  std::vector<Curve> curves_;
  Stopwatch stopwatch_;
  double earlier_seconds_ = 0;  // of each learner, before this process
};

}  // namespace acerlab::app
