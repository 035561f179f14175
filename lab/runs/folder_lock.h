// Keeps a second process out of a run's or a study's folder.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace acerlab::lab {

/// A lock on the file `.lock`, which lasts until its last copy dies, or the process does.
class FolderLock {
 public:
  /// An InputError if another process holds the folder, or it cannot be written to.
  static FolderLock take(const std::filesystem::path& folder);
  /// The same for a folder that is to be filled. It must be new, empty, or hold only what a process left that
  /// was killed before it wrote config.toml or study.json.
  static FolderLock take_new(const std::filesystem::path& folder);

  /// Lets others `join`, but not `take`.
  void share() const;
  static FolderLock join(const std::filesystem::path& folder);

  /// Empty, unless the file system has no locks.
  std::string warning;

 private:
  FolderLock(const std::filesystem::path& folder, int operation);

  std::shared_ptr<std::FILE> file_;
};

}  // namespace acerlab::lab
