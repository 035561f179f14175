// The built-in pretrained policy "general". Its config and weights, in this folder, are compiled in.
#pragma once

#include <filesystem>

namespace acerlab::lab {

/// Paths to in-memory copies of the two files, which are valid only within this process.
struct GeneralFiles {
  std::filesystem::path config, policy;
};
const GeneralFiles& general_files();

}  // namespace acerlab::lab
