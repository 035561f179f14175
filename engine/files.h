// Whole files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab {

/// Empty if it cannot be read.
std::string read_whole(const std::filesystem::path& path);

/// Writes `draft_of(path)`, and renames that once it is on the disk, so a reader finds the old file or the
/// new one, whole, even after a power cut. Throws std::system_error.
void write_whole(const std::filesystem::path& path, const std::vector<std::span<const std::byte>>& parts);
void write_whole(const std::filesystem::path& path, std::string_view text);

/// Waits until the folder that holds `path` is on the disk, and with it that name. Not every file system can.
void sync_name(const std::filesystem::path& path);

/// What a process that is killed in `write_whole` leaves behind.
std::filesystem::path draft_of(std::filesystem::path path);

}  // namespace acerlab
