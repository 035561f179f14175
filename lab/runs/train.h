// The entry point for training from the command line, Python and C++. docs/library.md is the manual. A
// snapshot is a periodic evaluation of the policies during training.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "lab/runs/callbacks.h"
#include "lab/runs/hardware.h"
#include "lab/tasks/task.h"
#include "rl/host_environment.h"

namespace acerlab::worlds {
struct Program;
}

namespace acerlab::lab {

/// The state of a run when `train` returns.
struct Run {
  std::filesystem::path folder;
  Config config;
  Hardware hardware;
  std::shared_ptr<const Task> task;
  /// The scores of each snapshot that all seeds have reached, keyed by `played`. Diverged seeds are omitted.
  std::map<int, Scores> snapshots;
  std::map<int, SeedSnapshots> details;  ///< `snapshots` with episode and step counts and diagnostics
  int played = 0;                        ///< the episodes or steps trained by the slowest seed
  double steps = 0;                      ///< the mean environment steps per seed at the last snapshot
  bool complete = false;                 ///< false if the run stopped early and can be resumed
  bool interrupted = false;              ///< whether `Callbacks::should_stop` ended this call
  double seconds = 0;                    ///< the duration of this call
  std::vector<std::uint64_t> diverged;
  int probe_steps = 0;  ///< the random environment steps taken before training to choose default scales
};

Options training_options();

/// Trains on the built-in simulator or the header that `world` names, in a new folder or the one that
/// `resume` names. Throws InputError for bad input, before anything is written. A seed that diverges keeps
/// its last good policy while the others continue. Throws std::runtime_error if all of them diverge.
Run train(const Settings& settings, const Callbacks& callbacks = {});

/// Trains on a world that is part of the calling program (`program_of` in worlds/compiled.h).
Run train(const Settings& settings, const worlds::Program& world, const Callbacks& callbacks = {});

/// Trains on the caller's environment, which the setting `gymnasium` must name. Episodes are cut into
/// segments of at most `segment-steps` steps, and each segment counts as one training episode.
Run train(const Settings& settings, const rl::HostEnvironment& environment, const Callbacks& callbacks = {});
Run train(const Settings& settings, rl::Spaces spaces, rl::HostEnvironment::Maker make,
          const Callbacks& callbacks = {});

}  // namespace acerlab::lab
