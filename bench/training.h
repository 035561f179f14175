// Timing whole training runs, and how their cost grows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/rate.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::bench {

/// The seeds 0 to `learners` − 1, trained from scratch by rl::Trainer, with no snapshots.
struct Training {
  Device device;
  const sim::Simulator* simulator;
  rl::Settings settings;
  int learners, dialogues, threads;
  std::optional<rl::LearnerSettings> scalars;  ///< of each learner; by default ACER's

  std::vector<rl::LearnerSettings> learner_settings() const;
  /// Dialogues a second, summed over the learners. A round is a whole run, less its construction.
  Rate time(double seconds) const;
  /// Whether it runs in a GPU's persistent kernel.
  bool is_persistent() const;
};

/// Handcrafted dialogues a second, on a GPU or on one thread.
Rate time_simulator(Device device, const sim::Simulator& simulator, int dialogues, double seconds);

/// One figure as a multiple of another.
struct Ratio {
  std::string name;  ///< a key for JSON
  std::string text;
  double first, second;
  std::string unit;

  double value() const { return second / first; }
};

/// The process's peak memory once replay is full, and after five times as many dialogues. Peaks only rise, so
/// this must come before any larger work.
Ratio memory_growth(const Training& training);

/// The rate of eight learners on `training.threads` threads, and of as many processes that each train all
/// eight on one thread, against one such process alone. On the CPU only, since it forks. Throws
/// std::runtime_error if a learner's weights depend on the threads or on the other learners.
std::vector<Ratio> thread_scaling(Training training);

/// The time of ten times the batch, the learners and the dialogues, on one thread.
std::vector<Ratio> tenfold_costs(Training training, double seconds);

}  // namespace acerlab::bench
