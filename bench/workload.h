// A workload is a network and a batch in one file, so that any implementation of the ACER update can be
// checked and timed on the same work. docs/acer.md gives the format.
#pragma once

#include <vector>

#include "engine/safetensors.h"
#include "rl/replay.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::bench {

struct Workload {
  rl::Spaces spaces;
  rl::Settings settings;  ///< sized so that replay holds exactly the batch
  rl::LearnerSettings learner;
  int steps = 3;  ///< the number of updates before the result is taken
  std::vector<rl::HostEpisode> episodes;
  std::vector<float> weights, average;  ///< current and moving-average weights, laid out by rl::ActorCritic

  /// Throws an InputError that names the file if anything is missing, misshapen or out of range.
  static Workload from(const ArrayFile& file);

  /// Copies the settings that choose an implementation of the update, which a workload file does not store.
  void run_as(const rl::Settings& other) {
    settings.algorithm = other.algorithm;
    settings.recorded = other.recorded;
    settings.fused = other.fused;
  }

  /// Gives the network a memory with random weights. Its outputs start as they were, since nothing reads that
  /// yet.
  void add_memory(int units);

  int turns() const;
};

/// Generates a workload from a fixed seed. Its observations and masks come from `settings.batch_episodes`
/// dialogues of the rule-based policy. Its actions and its `settings.architecture` network are random.
ArrayFile builtin_workload(const sim::Simulator& simulator, const rl::Settings& settings);

}  // namespace acerlab::bench
