#include "lab/runs/folder_lock.h"

#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "engine/error.h"

namespace acerlab::lab {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLock = ".lock";

}  // namespace

// A network file system locks only a file that is open for writing, and so no folder.
FolderLock::FolderLock(const fs::path& folder, int operation) {
  if (std::FILE* const file = std::fopen((folder / kLock).c_str(), "a+e")) {
    file_.reset(file, std::fclose);
    if (flock(fileno(file), operation | LOCK_NB) == 0) return;
    // As on Lustre without its flock option, or NFS without its lock daemon.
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
