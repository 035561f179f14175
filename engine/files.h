// Reads and atomically writes whole files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab {

/// Returns an empty string if the file cannot be read.
std::string read_whole(const std::filesystem::path& path);

/// Writes to `temporary_path(path)`, syncs it and renames it, so a reader sees either the complete old file
/// or the complete new one, even after a power cut. Throws std::system_error on failure.
void write_whole(const std::filesystem::path& path, const std::vector<std::span<const std::byte>>& parts);
void write_whole(const std::filesystem::path& path, std::string_view text);

/// Syncs the directory of `path`, so that its entry survives a crash. Ignores file systems that cannot.
void sync_directory(const std::filesystem::path& path);

/// Returns the temporary path that `write_whole` uses. A killed process may leave that file behind.
std::filesystem::path temporary_path(std::filesystem::path path);

}  // namespace acerlab
