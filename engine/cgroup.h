// The limits that Slurm, Docker and the like put on a process through Linux's control groups, of either
// version.
#pragma once

#include <filesystem>

namespace acerlab {

/// Infinite where there is no limit.
struct CgroupLimits {
  double bytes;
  double cores;  ///< the share of CPU time, such as 2.5
};

/// The tightest of the process's own group and those above it. `root` holds proc/ and sys/.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace acerlab
