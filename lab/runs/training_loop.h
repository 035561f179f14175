// The training loop of a group of seeds that train side by side. It takes snapshots (periodic evaluations
// that also save the policies), and writes checkpoints and results. Progress is in episodes or steps.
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

Option checkpoint_option();
std::optional<double> checkpoint_seconds(const Settings& given);

class TrainingLoop {
 public:
  struct Hooks {
    /// Called after each snapshot, with the learners that have not diverged.
    std::function<void(const SeedSnapshots&)> snapshot;
    /// Polled several times per second. Training stops if it returns false.
    std::function<bool(int played)> go_on;
    /// Called with the seeds that have newly diverged. The other learners continue unless it throws.
    std::function<void(const std::vector<std::uint64_t>& seeds)> diverged;
    /// If true, training pauses until `snapshot` has been called. Otherwise a GPU keeps training meanwhile.
    bool holds_training = false;
  };

  /// The seeds must have equal progress, and resume from their checkpoints if they have any. The trainer has
  /// one learner per seed and must outlive the loop. The caller must hold the lock on their folders.
  TrainingLoop(SeedGroup seeds, rl::Trainer& trainer, const Hardware& hardware);

  /// Trains up to `stop`, taking a snapshot every `eval_every` and at the end of the run. Writes checkpoints
  /// every `interval` seconds, and when it stops before the end.
  void train(int stop, std::optional<double> interval, const Hooks& hooks);
  /// Returns whether every learner has reached the end or diverged.
  bool complete() const;
  /// What a finished seed keeps. A checkpoint lets the run be extended, but is by far the largest file.
  enum class Keep { kResult, kResultAndCheckpoint };
  /// Writes each seed's result. The run must be `complete()`.
  void finish(Keep keep) const;

  int played() const { return complete() ? schedule().length() : played_; }
  const std::vector<Curve>& curves() const { return curves_; }

 private:
  struct Evaluated {
    std::vector<Curve> curves;
    std::vector<std::uint64_t> lost;  ///< the seeds that have newly diverged
    SeedSnapshots snapshots;          ///< omits diverged learners; empty if nothing was evaluated
  };

  const Config& schedule() const { return seeds_.front().config; }
  void resume();
  int next_snapshot(int played) const;
  int whole_steps(int played) const;
  /// Calls `read` on a copy of the trainer in another thread, or synchronously if no copy can be made.
  template <class Read>
  auto read_learners(rl::Trainer::CopyFor purpose, const std::string& step, Read read) const;
  std::shared_future<Evaluated> begin_snapshot(int played, bool evaluates) const;
  /// Waits for the pending snapshot, if there is one, and calls the hooks.
  void finish_snapshot(std::shared_future<Evaluated>& snapshot, const Hooks& hooks);
  /// Starts writing checkpoints, which include `snapshot` if it is pending. The future gives the time taken.
  std::future<double> begin_checkpoints(int played, const std::shared_future<Evaluated>& snapshot) const;
  void write_times() const;

  SeedGroup seeds_;
  rl::Trainer& trainer_;
  Hardware hardware_;
  Checkpoints checkpoints_;
  std::vector<Fingerprint> fingerprints_;
  std::vector<Curve> curves_;
  int played_ = 0;  // in episodes or environment steps, whichever the budget counts
  Stopwatch stopwatch_;
  double earlier_seconds_ = 0;  // the time per learner spent before the run was resumed
};

}  // namespace acerlab::lab
