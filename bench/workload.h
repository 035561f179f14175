// A network and a batch in one file, so that any implementation can do, check and time the same work.
// docs/acer.md has the format.
#pragma once

#include <vector>

#include "engine/safetensors.h"
#include "rl/replay.h"
#include "rl/settings.h"
#include "sim/simulator.h"

namespace acerlab::bench {

struct Workload {
  rl::Spaces spaces;
  rl::Settings settings;  ///< replay holds exactly the batch
  rl::LearnerSettings learner;
  int steps = 3;  ///< the updates after which a result is taken
  std::vector<rl::HostEpisode> episodes;
  std::vector<float> weights, average;  ///< flat, as rl::ActorCritic lays them out

  /// Anything missing, misshapen or out of range is an InputError that names the file.
  static Workload from(const ArrayFile& file);

  /// Takes from `other` how the update runs, which is not part of a workload.
  void run_as(const rl::Settings& other) {
    settings.algorithm = other.algorithm;
    settings.recorded = other.recorded;
  }

  int turns() const;
};

/// A workload file with the beliefs and masks of `settings.batch_episodes` handcrafted dialogues, and a
/// random network of `settings.architecture`. The actions are random too. All of it is drawn from one fixed
/// seed.
ArrayFile own_workload(const sim::Simulator& simulator, const rl::Settings& settings);

}  // namespace acerlab::bench
