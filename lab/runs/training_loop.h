// The training loop of one population, with its snapshots, its checkpoints and its results.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "lab/runs/hardware.h"
#include "lab/runs/progress.h"
#include "lab/runs/seed_run.h"
#include "rl/trainer.h"

namespace acerlab::lab {

/// `checkpoint-seconds`, which `train` and `sweep` take.
Option checkpoint_option();
std::optional<double> checkpoint_seconds(const Settings& given);

class TrainingLoop {
 public:
  /// What the loop calls as it goes.
  struct Hooks {
    /// After each snapshot, with the learners that have not diverged.
    std::function<void(const SeedSnapshots&)> snapshot;
    /// Is asked several times a second.
    std::function<bool(int played)> go_on;
    /// If it returns, the other learners go on.
    std::function<void(const std::vector<std::uint64_t>& seeds)> diverged;
    /// Whether training waits until `snapshot` has been called. Otherwise a GPU trains on meanwhile.
    bool holds_training = false;
  };

  /// The seeds have come equally far, and go back to their checkpoints if they have any. The trainer has a
  /// learner for each, and must outlive this. The caller holds their folders.
  TrainingLoop(SeedGroup seeds, rl::Trainer& trainer, const Hardware& hardware);

  /// Trains up to `stop`, with a snapshot every `eval_every` and after the last of the whole run.
  /// It writes checkpoints at `interval` seconds, and where it stops short of the end.
  void train(int stop, std::optional<double> interval, const Hooks& hooks);
  /// Whether every learner has reached the end, or diverged.
  bool complete() const;
  /// What a finished seed keeps. A longer run can go on from a checkpoint, but that is far larger than the
  /// rest.
  enum class Keep { kResult, kResultAndCheckpoint };
  /// Of a complete run.
  void finish(Keep keep) const;

  int played() const { return complete() ? schedule().length() : played_; }
  const std::vector<Curve>& curves() const { return curves_; }

 private:
  /// What saving, and perhaps evaluating, the learners found.
  struct Evaluated {
    std::vector<Curve> curves;
    std::vector<std::uint64_t> lost;  ///< the seeds that have newly diverged
    SeedSnapshots snapshots;          ///< of the learners that have not; empty if none was evaluated
  };

  const Config& schedule() const { return seeds_.front().config; }
  void resume();
  int next_snapshot(int played) const;
  int whole_steps(int played) const;
  /// Calls `read(learners)`: on another thread with a copy of them if there can be one, and otherwise at
  /// once.
  template <class Read>
  auto read_learners(rl::Trainer::CopyFor purpose, const std::string& step, Read read) const;
  std::shared_future<Evaluated> begin_snapshot(int played, bool evaluates) const;
  /// Waits for the snapshot that has been begun, if there is one, and tells the hooks.
  void finish_snapshot(std::shared_future<Evaluated>& snapshot, const Hooks& hooks);
  /// They hold the curves of `snapshot`, if that has been begun. The result is the seconds that they took.
  std::future<double> begin_checkpoints(int played, const std::shared_future<Evaluated>& snapshot) const;
  void write_times() const;

  SeedGroup seeds_;
  rl::Trainer& trainer_;
  Hardware hardware_;
  Checkpoints checkpoints_;
  std::vector<Fingerprint> fingerprints_;
  std::vector<Curve> curves_;
  int played_ = 0;  // in the unit of the budget
  Stopwatch stopwatch_;
  double earlier_seconds_ = 0;  // of each learner, before this process
};

}  // namespace acerlab::lab
