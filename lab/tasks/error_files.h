// Reads logs of calls, and reads and writes the file of statistics that is fitted to them (docs/errors.md).
#pragma once

#include <filesystem>
#include <vector>

#include "assistant/language/error_logs.h"

namespace acerlab::lab {

// These throw InputError, which names the file and any line.
std::vector<assistant::LoggedCall> read_call_logs(const std::filesystem::path& path);
sim::Recogniser read_recogniser(const std::filesystem::path& path);
/// It replaces an earlier file of statistics, but no other file.
void write_recogniser(const sim::Recogniser& recogniser, const std::filesystem::path& path);

}  // namespace acerlab::lab
