// The roofline (Williams, Waterman and Patterson 2009) of a GPU, or of one core.
#pragma once

#include <string>
#include <vector>

#include "engine/device.h"

namespace acerlab::bench {

using kernels::Work;

struct Roofline {
  struct Level {
    std::string name;  ///< such as "L2" or "memory"
    double capacity;   ///< in bytes; infinite for the last
    double bytes_per_second;
  };

  /// Runs the kernels of kernels/peaks.h, for a fraction of a second in all.
  static Roofline measure(Device device);

  struct Bound {
    double seconds = 0;
    std::string name;  ///< "FMA", or the level whose bandwidth sets the time; empty for no work
  };
  /// The least time of one call. Its bytes may start in the nearest caches, but what those have no room for
  /// must come through the next level.
  Bound bound(const Work& work) const;

  double flops_per_second = 0;  ///< float32 multiply-adds, without tensor cores
  std::vector<Level> levels;    ///< from the smallest up
};

}  // namespace acerlab::bench
