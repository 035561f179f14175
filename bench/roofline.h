// The roofline (Williams, Waterman and Patterson 2009) of a GPU, or of one core.
#pragma once

#include <string>
#include <vector>

#include "bench/work.h"

namespace acerlab::bench {

struct Roofline {
  struct Level {
    std::string name;  ///< such as "L2" or "memory"
    double capacity;   ///< in bytes; infinite for the last
    double bytes_per_second;
  };

  /// Runs the kernels of kernels/peaks.h, for a fraction of a second in all.
  static Roofline measure(Device device);

  /// The smallest that holds this much.
  const Level& level_for(double bytes) const;

  double flops_per_second = 0;  ///< float32 multiply-adds, without tensor cores
  std::vector<Level> levels;    ///< from the smallest up
};

}  // namespace acerlab::bench
