// A study (see study.h) on disk: study.json, and an ordinary run folder for each variant.
#pragma once

#include <filesystem>
#include <vector>

#include "lab/runs/run_folder.h"
#include "lab/studies/study.h"

namespace acerlab::lab {

/// Creates the study's folder, or reopens it and adds any new variants and seeds. Throws InputError, before
/// anything is written, if a variant was run there with other settings.
FolderLock set_up_study(const std::filesystem::path& path, const Study& study);

/// Returns the learning curves of the variant's finished seeds.
std::vector<Curve> results_of(const std::filesystem::path& path, const Variant& variant,
                              bool with_unfinished);

}  // namespace acerlab::lab
