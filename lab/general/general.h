// The policy that ships. It is a run like any other, whose two files lie beside this one and are compiled in.
#pragma once

#include <filesystem>

namespace acerlab::lab {

/// Whether the path is just "general", and nothing of that name is on the disk.
bool is_general(const std::filesystem::path& path);

/// A temporary folder that holds the run, from the first call until the process ends.
const std::filesystem::path& general_folder();

}  // namespace acerlab::lab
