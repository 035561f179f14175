#include "lab/runs/folder_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>

#include "engine/error.h"

namespace acerlab::lab {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLock = ".lock";

/// Tracks the open lock files so that a forked child can drop them at once. Otherwise the child would share
/// each lock and keep holding it after its parent had finished or died.
class OpenLocks {
 public:
  static std::shared_ptr<std::FILE> own(std::FILE* file) {
    const std::lock_guard guard(all().mutex_);
    all().descriptors_.insert(fileno(file));
    return {file, release};
  }

 private:
  OpenLocks() {
    pthread_atfork([] { all().mutex_.lock(); }, [] { all().mutex_.unlock(); }, forget_in_child);
  }
  static OpenLocks& all() {
    static OpenLocks locks;
    return locks;
  }

  static void release(std::FILE* file) {
    const std::lock_guard guard(all().mutex_);
    all().descriptors_.erase(fileno(file));
    flock(fileno(file), LOCK_UN);  // a newly forked child may not have dropped its copy yet
    std::fclose(file);
  }

  /// Redirects the descriptors to /dev/null instead of closing them: the child's FolderLocks still own them.
  static void forget_in_child() {
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (const int descriptor : all().descriptors_) dup3(nothing, descriptor, O_CLOEXEC);
    close(nothing);
    all().mutex_.unlock();
  }

  std::mutex mutex_;
  std::set<int> descriptors_;
};

}  // namespace

// Locks a file rather than the folder, because network file systems only lock what is open for writing.
FolderLock::FolderLock(const fs::path& folder, int operation) {
  if (std::FILE* const file = std::fopen((folder / kLock).c_str(), "a+e")) {
    file_ = OpenLocks::own(file);
    if (flock(fileno(file), operation | LOCK_NB) == 0) return;
    // Locking is unsupported on Lustre without its flock option, and on NFS without its lock daemon.
    if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP) {
      warning = fmt::format("{} cannot be locked ({}); let no other acerlab work in it meanwhile",
                            folder.string(), std::strerror(errno));
      return;
    }
  }
  if (errno == EWOULDBLOCK)
    throw InputError("another acerlab is at work in {}; wait for it, or stop it", folder.string());
  throw InputError("cannot write in {}: {}; make it writable, or use another folder", folder.string(),
                   std::strerror(errno));
}

FolderLock FolderLock::take(const fs::path& folder) { return {folder, LOCK_EX}; }

FolderLock FolderLock::join(const fs::path& folder) { return {folder, LOCK_SH}; }

void FolderLock::share() const { flock(fileno(file_.get()), LOCK_SH); }

FolderLock FolderLock::take_new(const fs::path& folder) {
  try {
    fs::create_directories(folder);
    if (fs::is_empty(folder) || fs::exists(folder / kLock)) {
      FolderLock lock = take(folder);
      if (!fs::exists(folder / "config.toml") && !fs::exists(folder / "study.json")) return lock;
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot start in {}: {}; give another folder with --out", folder.string(),
                     error.code().message());
  }
  throw InputError("{} is not empty; give --out a new folder{}", folder.string(),
                   fs::exists(folder / "config.toml") ? ", or continue its run with train --resume" : "");
}

}  // namespace acerlab::lab
