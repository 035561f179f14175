// A write puts each new file beside the old one, and then renames them, both in the order of the learners. So
// if the last learner's new file is there, all were written, and otherwise none has been renamed.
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
      sync_name(path);
    }
    fs::remove(next);
    fs::remove(draft_of(next));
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
    std::error_code ignored;  // the first error is the one to tell of
    for (const fs::path& path : paths_) fs::remove(successor(path), ignored);
    throw;
  }
  settle();
}

}  // namespace acerlab::lab
