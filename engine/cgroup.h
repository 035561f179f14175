// Reads the limits that Slurm, Docker and the like set through Linux control groups (v1 or v2).
#pragma once

#include <filesystem>

namespace acerlab {

/// A field is infinite if there is no limit.
struct CgroupLimits {
  double bytes;
  double cores;  ///< the share of CPU time, such as 2.5
};

/// Returns the tightest limits of the process's cgroup and its ancestors. `root` contains proc/ and sys/.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace acerlab
