// The policy that ships. It is a run of one seed, whose two files lie beside this one and are compiled in.
#pragma once

#include <filesystem>

namespace acerlab::lab {

/// Paths by which this process can read them. They are in memory, so nothing is left behind.
struct GeneralFiles {
  std::filesystem::path config, policy;
};
const GeneralFiles& general_files();

}  // namespace acerlab::lab
