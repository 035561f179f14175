// Trains a study (see study.h) on one machine or on the ranks of an MPI job. docs/studies.md is the manual.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "lab/runs/callbacks.h"
#include "lab/runs/seed_folder.h"
#include "lab/studies/study.h"

namespace acerlab::lab {

struct Sweep {
  std::filesystem::path folder;
  Study study;
  std::vector<std::vector<Curve>>
      curves;               ///< per variant, the learning curves of its finished or stopped seeds
  int trained = 0;          ///< the number of seeds that this call trained, on all ranks
  double seconds_left = 0;  ///< with the option `estimate`, the time the other seeds need
};

Options sweep_options();
/// Returns the folder in which `sweep` keeps the study in `file`.
std::filesystem::path folder_for(const std::filesystem::path& file, const Settings& given);

/// Trains the unfinished seeds of the study in `file`. Only rank 0 returns the result or throws, because if
/// another rank failed first, mpirun would kill rank 0 before it printed the error. The setting `gymnasium`
/// requires `environments`.
std::optional<Sweep> sweep(const std::filesystem::path& file, const Settings& settings = {},
                           const Callbacks& callbacks = {}, const Environments& environments = {});

}  // namespace acerlab::lab
