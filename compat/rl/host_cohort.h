#pragma once

#include "rl/host_group.h"

namespace acerlab::rl {

inline auto host_cohort(const Environment& environment, const Settings& settings, const Member& member) {
  return host_group(environment, settings, member);
}

}  // namespace acerlab::rl
