#include "engine/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

namespace acerlab {

std::string read_whole(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void write_whole(const std::filesystem::path& path, const std::vector<std::span<const std::byte>>& parts) {
  const std::filesystem::path draft = temporary_path(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(draft.c_str(), "wb"), std::fclose);
  const auto put = [&](std::span<const std::byte> part) {
    return part.empty() || std::fwrite(part.data(), part.size(), 1, file.get()) == 1;
  };
  if (file && std::ranges::all_of(parts, put) && std::fflush(file.get()) == 0 &&
      fsync(fileno(file.get())) == 0 && std::rename(draft.c_str(), path.c_str()) == 0) {
    return sync_directory(path);
  }
  const int cause = errno;
  if (file) std::remove(draft.c_str());
  throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

void write_whole(const std::filesystem::path& path, std::string_view text) {
  write_whole(path, std::vector{std::as_bytes(std::span(text))});
}

void sync_directory(const std::filesystem::path& path) {
  const int folder = open(absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

std::filesystem::path temporary_path(std::filesystem::path path) { return path += ".partial"; }

}  // namespace acerlab
