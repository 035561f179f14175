// A write puts each new file beside the old one, and then renames them, both in the order of the learners. So
// if the last learner's new file is there, all were written, and otherwise none has been renamed.
#include "app/checkpoints.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/files.h"
#include "rl/trainer.h"

namespace acerlab::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* kChecksum = "crc32";

fs::path successor(fs::path path) { return path += ".next"; }

std::string checksum_of(const ArrayFile& file) { return fmt::format("{:08x}", file.checksum()); }

}  // namespace

Checkpoints::Checkpoints(std::vector<fs::path> paths) : paths_(std::move(paths)) { settle(); }

void Checkpoints::settle() const {
  const bool all_written = exists(successor(paths_.back()));
  for (const fs::path& path : paths_) {
    const fs::path next = successor(path);
    if (all_written && exists(next)) fs::rename(next, path);
    fs::remove(next);
    fs::remove(draft_of(next));
  }
}

std::size_t Checkpoints::count() const {
  return std::ranges::count_if(paths_, [](const fs::path& path) { return exists(path); });
}

ArrayFile Checkpoints::read(int learner) const {
  ArrayFile file = ArrayFile::read(paths_[learner]);
  rl::require_checkpoint(file);
  const auto stated = file.metadata.extract(kChecksum);
  if (!stated || stated.mapped() != checksum_of(file))
    file.fail(
        "it was altered, for its checksum does not match; restore it, or delete the checkpoints to start "
        "over");
  return file;
}

void Checkpoints::write(const std::function<ArrayFile(int learner)>& make) const {
  try {
    for (int learner = 0; learner < std::ssize(paths_); ++learner) {
      ArrayFile file = make(learner);
      file.metadata.emplace(kChecksum, checksum_of(file));
      file.write(successor(paths_[learner]));
    }
  } catch (const std::exception&) {
    std::error_code ignored;  // the first error is the one to tell of
    for (const fs::path& path : paths_) fs::remove(successor(path), ignored);
    throw;
  }
  settle();
}

void Checkpoints::remove() const {
  for (const fs::path& path : paths_) fs::remove(path);
}

}  // namespace acerlab::app
