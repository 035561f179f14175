// Groups the seeds of a study (see study.h) into populations, and trains them on this process's threads and
// GPUs. A population is a group of seeds that train side by side in the same tensors.
#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <vector>

#include "lab/runs/callbacks.h"
#include "lab/runs/hardware.h"
#include "lab/runs/seed_run.h"
#include "lab/studies/study.h"

namespace acerlab::lab {

/// Groups seeds that differ only in per-seed hyperparameters into populations of at most `most`, which only
/// benefits a GPU. Seeds of CPU-only algorithms are not grouped. `folder` is the study's folder.
std::vector<SeedGroup> populations_of(const Study& study, const std::filesystem::path& folder, int most);

/// Builds each variant's learner once, so that bad input is reported before anything is written. It also sets
/// Variant::takes_varied_knobs, where that matters.
void try_learners(Study& study);

/// Estimates the training time of the populations whose algorithms can run on a GPU.
ExpectedTime expected_time(const Study& study, const std::vector<SeedGroup>& populations);

struct Workers {
  struct Estimate {
    int trained;          ///< the number of seeds trained
    double seconds_left;  ///< the estimated time for the remaining seeds
  };

  /// Trains the unfinished seeds and returns their number. After an error, or when `should_stop` returns
  /// true, the workers write checkpoints and then this throws.
  int train(const Study& study, std::vector<SeedGroup> populations, const Callbacks& callbacks) const;
  /// Trains only each variant's next population, and extrapolates its speed to the remaining ones.
  Estimate estimate(const Study& study, std::vector<SeedGroup> populations, const Callbacks& callbacks) const;

  std::vector<Device> gpus;
  int threads = 1;
  std::optional<double> checkpoint_interval;
  int stop = std::numeric_limits<int>::max();  ///< no seed trains beyond this many episodes or steps
  bool leads = true;  ///< whether this process prints the header of the progress table
};

}  // namespace acerlab::lab
