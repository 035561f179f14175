// A study on disk: study.json, and an ordinary run folder for each variant.
#pragma once

#include <filesystem>
#include <vector>

#include "lab/runs/run_folder.h"
#include "lab/studies/study.h"

namespace acerlab::lab {

/// Starts the study at `path`, or takes it up again there, perhaps with more variants or seeds. An
/// InputError, before anything is written, if a variant was run there under other settings.
FolderLock set_up_study(const std::filesystem::path& path, const Study& study);

/// The results of the variant's seeds that have finished.
std::vector<Curve> results_of(const std::filesystem::path& path, const Variant& variant);

}  // namespace acerlab::lab
