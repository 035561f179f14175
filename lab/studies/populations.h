// A study's seeds as populations, and one process's share of them trained on its threads and GPUs.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "lab/runs/callbacks.h"
#include "lab/runs/hardware.h"
#include "lab/runs/seed_run.h"
#include "lab/studies/study.h"

namespace acerlab::lab {

/// Seeds whose settings differ only in their scalars share populations of up to `most`, which a GPU trains
/// side by side. A CPU gains nothing by that. A seed whose algorithm runs on the host is alone. Their folders
/// lie in the study's `folder`.
std::vector<SeedGroup> populations_of(const Study& study, const std::filesystem::path& folder, int most);

/// Tries out each variant's learner, so that bad input shows before anything is written.
void try_learners(const Study& study);

/// Of the populations that a GPU could train.
ExpectedTime expected_time(const Study& study, const std::vector<SeedGroup>& populations);

struct Workers {
  struct Estimate {
    int trained;          ///< seeds
    double seconds_left;  ///< for the rest
  };

  /// Trains the seeds that have not finished, and gives their number. After an error, or when the callbacks
  /// say to stop, every worker writes checkpoints, and then this throws.
  int train(const Study& study, std::vector<SeedGroup> populations, const Callbacks& callbacks) const;
  /// Trains only each variant's next population, and takes its pace for that of the others.
  Estimate estimate(const Study& study, std::vector<SeedGroup> populations, const Callbacks& callbacks) const;

  std::vector<Device> gpus;
  int threads = 1;
  std::optional<double> checkpoint_interval;
  bool leads = true;  ///< whether this process logs the heading over the lines of progress
};

}  // namespace acerlab::lab
