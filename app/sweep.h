// One process's share of a study, trained on its threads and GPUs.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "app/hardware.h"
#include "app/packing.h"

namespace acerlab::app {

/// Variants that have the same task share one.
using Simulators = std::map<const Variant*, std::shared_ptr<const sim::Simulator>>;

/// Loads each variant's task and tries out its learner, so that bad input shows before anything is written.
Simulators load_tasks(const Study& study);

struct Sweep {
  /// Trains the seeds that have not finished, and gives their number. An error, Ctrl-C
  /// or SIGTERM has the others write checkpoints, and is then thrown.
  int train(const std::vector<Pack>& packs) const;

  std::filesystem::path folder;
  Simulators simulators;
  std::vector<Device> gpus;
  int threads = 1;
  std::optional<double> checkpoint_interval;
  bool leads = true;  ///< whether this process heads the lines of progress
};

}  // namespace acerlab::app
