// Times whole training runs, and measures how their cost scales. A learner is one seed's model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/rate.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::bench {

/// A run that trains seeds 0 to `learners` − 1 from scratch with rl::Trainer, without periodic evaluation.
struct Training {
  Device device;
  const sim::Simulator* simulator;
  rl::Settings settings;
  int learners, dialogues, threads;
  std::optional<rl::LearnerSettings> scalars;  ///< every learner's hyperparameters; by default ACER's

  std::vector<rl::LearnerSettings> learner_settings() const;
  /// Returns dialogues per second, summed over the learners. Each round is a whole run, excluding its setup.
  Rate time(double seconds) const;
  /// Returns whether the whole training loop runs inside one persistent GPU kernel.
  bool is_persistent() const;
};

/// Returns the dialogues per second that the rule-based policy plays, on a GPU or on one thread.
Rate time_simulator(Device device, const sim::Simulator& simulator, int dialogues, double seconds);

/// Two measurements that are reported as `second` / `first`.
struct Ratio {
  std::string name;  ///< a key for JSON
  std::string text;
  double first, second;
  std::string unit;

  double value() const { return second / first; }
};

/// Compares the process's peak memory when replay is full with that after five times as many dialogues. The
/// peak never falls, so call this before any larger work.
Ratio memory_growth(const Training& training);

/// Compares training eight learners on one thread with using `training.threads` threads, and with running
/// that many single-threaded copies as processes. It forks, so it supports only the CPU. Throws
/// std::runtime_error if a learner's weights depend on the thread count or on the other learners.
std::vector<Ratio> thread_scaling(Training training);

/// Measures on one thread how the time grows with ten times the batch, the learners or the dialogues.
std::vector<Ratio> tenfold_costs(Training training, double seconds);

}  // namespace acerlab::bench
