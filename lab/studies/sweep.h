// Training a study, on one machine or on the ranks of an MPI job. docs/studies.md is the manual.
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
  std::vector<std::vector<Curve>> curves;  ///< for each variant, those of its seeds
  int trained = 0;                         ///< the seeds that this call trained, on all the ranks
  double seconds_left = 0;                 ///< with `estimate`, how long the others will take
};

/// What `sweep` takes: `out`, `population`, `estimate`, `checkpoint-seconds`, the hardware, and settings that
/// beat the file's.
Options sweep_options();

/// Trains what is not yet finished of the study in `file`. Of several ranks only the first gets the result,
/// or the error: were another to fail first, mpirun would kill the first before it had spoken. Only with
/// `environments` may the study, or the settings, name one as `gymnasium`.
std::optional<Sweep> sweep(const std::filesystem::path& file, const Settings& settings = {},
                           const Callbacks& callbacks = {}, const Environments& environments = {});

}  // namespace acerlab::lab
