#include "engine/cgroup.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace acerlab {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

void tighten(CgroupLimits& limits, const fs::path& group) {
  // A missing file, "max" and -1 all mean no limit.
  const auto number = [&](const char* name) {
    double limit = 0;
    return std::ifstream(group / name) >> limit && limit > 0 ? limit : kUnlimited;
  };
  limits.bytes = std::min({limits.bytes, number("memory.max"), number("memory.limit_in_bytes")});
  double quota = 0;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period)
    limits.cores = std::min(limits.cores, quota / period);
  if (quota = number("cpu.cfs_quota_us"); quota != kUnlimited)
    limits.cores = std::min(limits.cores, quota / number("cpu.cfs_period_us"));
}

}  // namespace

// Each line of /proc/self/cgroup is ID:CONTROLLERS:PATH. Version 1 mounts each set of controllers under its
// name, and version 2 lists none. A container may see its own group at the mount's root, whatever PATH says.
CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits{kUnlimited, kUnlimited};
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    tighten(limits, group);
    for (const fs::path& step : fs::path(path).relative_path()) tighten(limits, group /= step);
  }
  return limits;
}

}  // namespace acerlab
