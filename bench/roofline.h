// The roofline model (Williams, Waterman and Patterson 2009) of a GPU or one CPU core: its peak FLOP/s, and
// the bandwidth of each memory level.
#pragma once

#include <string>
#include <vector>

#include "engine/device.h"

namespace acerlab::bench {

using kernels::Work;

struct Roofline {
  struct Level {
    std::string name;  ///< such as "L2" or "memory"
    double capacity;   ///< in bytes; infinite for main memory
    double bytes_per_second;
  };

  /// Measures the peaks with the kernels of kernels/peaks.h, which takes a fraction of a second.
  static Roofline measure(Device device);

  struct Bound {
    double seconds = 0;
    std::string name;  ///< "FMA", or the level whose bandwidth sets the time; empty for no work
  };
  /// Returns a lower bound on the time of one call. Its data may already be in the nearest caches, but
  /// whatever exceeds their capacity must come through the next level.
  Bound bound(const Work& work) const;

  double flops_per_second = 0;  ///< float32 multiply-adds, without tensor cores
  std::vector<Level> levels;    ///< the caches from the smallest up, then main memory
};

}  // namespace acerlab::bench
