// Training. The command, Python and C++ programs all come here. docs/library.md is the manual.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "lab/runs/callbacks.h"
#include "lab/runs/hardware.h"
#include "lab/tasks/task.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

/// A run, as a call of `train` left it.
struct Run {
  std::filesystem::path folder;
  Config config;
  Hardware hardware;
  std::shared_ptr<const Task> task;
  /// The test scores by the training before them, for each snapshot that all the seeds have
  /// reached. Seeds that diverged are left out.
  std::map<int, Scores> snapshots;
  std::map<int, SeedSnapshots>
      details;       ///< the same snapshots, with their counts of episodes and steps, and their diagnostics
  int played = 0;    ///< by the seed that is furthest behind, in the unit of the budget
  double steps = 0;  ///< of the environment, as a mean over the seeds at the last of those snapshots
  bool complete = false;     ///< otherwise it can be resumed
  bool interrupted = false;  ///< by `Callbacks::should_stop`
  double seconds = 0;        ///< of this call
  std::vector<std::uint64_t> diverged;
  int probe_steps = 0;  ///< the random steps that this call played before training, to choose defaults
};

/// What `train` takes: every setting, and `config`, `out`, `stop-after`, `resume` and `checkpoint-seconds`.
Options training_options();

/// Trains on the simulator, in a new folder or the one to `resume`. Bad input is an InputError, before
/// anything is written. A seed that diverges keeps its last good policy, and the others go on. If all do,
/// this throws std::runtime_error.
Run train(const Settings& settings, const Callbacks& callbacks = {});

/// The same on an environment of your own, which the setting `gymnasium` names. Training counts segments of
/// at most `segment-steps`.
Run train(const Settings& settings, const rl::HostEnvironment& environment, const Callbacks& callbacks = {});
Run train(const Settings& settings, rl::Spaces spaces, rl::HostEnvironment::Maker make,
          const Callbacks& callbacks = {});

}  // namespace acerlab::lab
