// Keeps two processes from working in the same output folder.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace acerlab::lab {

/// An flock on the folder's `.lock` file, held until the last copy is destroyed or the process exits.
class FolderLock {
 public:
  /// Takes an exclusive lock. Throws InputError if another process holds the folder or it is not writable.
  static FolderLock take(const std::filesystem::path& folder);
  /// Creates and locks a folder for new output. Throws InputError if the folder has contents, unless they
  /// were left by a process that was killed before it wrote config.toml or study.json.
  static FolderLock take_new(const std::filesystem::path& folder);

  /// Downgrades to a shared lock, so that other processes can `join` but not `take`.
  void share() const;
  static FolderLock join(const std::filesystem::path& folder);

  /// A message for the user if the file system does not support locks, and otherwise empty.
  std::string warning;

 private:
  FolderLock(const std::filesystem::path& folder, int operation);

  std::shared_ptr<std::FILE> file_;
};

}  // namespace acerlab::lab
