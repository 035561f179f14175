// Checkpoints are replaced atomically in two passes, both in learner order: write every ".next" file, then
// rename them all. After a crash, the last learner's ".next" file exists only if the first pass finished.
#include "engine/files.h"
#include "lab/runs/seed_run.h"

namespace acerlab::lab {
namespace {

namespace fs = std::filesystem;

fs::path successor(fs::path path) { return path += ".next"; }

}  // namespace

Checkpoints::Checkpoints(const SeedGroup& seeds) {
  for (const SeedRun& seed : seeds) paths_.push_back(seed.folder.checkpoint());
  settle();
}

void Checkpoints::settle() const {
  const bool all_written = exists(successor(paths_.back()));
  for (const fs::path& path : paths_) {
    const fs::path next = successor(path);
    if (all_written && exists(next)) {
      fs::rename(next, path);
      sync_directory(path);
    }
    fs::remove(next);
    fs::remove(temporary_path(next));
  }
}

void Checkpoints::write(const std::function<ArrayFile(int learner)>& make) const {
  try {
    for (int learner = 0; learner < std::ssize(paths_); ++learner) {
      ArrayFile file = make(learner);
      file.seal();
      file.write(successor(paths_[learner]));
    }
  } catch (const std::exception&) {
    std::error_code ignored;  // report the original error, not one from the clean-up
    for (const fs::path& path : paths_) fs::remove(successor(path), ignored);
    throw;
  }
  settle();
}

}  // namespace acerlab::lab
