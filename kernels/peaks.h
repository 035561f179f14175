// Microbenchmarks that measure a device's peak FLOP/s and memory bandwidth, for roofline analysis.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

/// Applies x ← x·scale + shift to each value `rounds` times, in registers. Each thread or SIMD lane
/// interleaves kChains values to hide latency. `values` is one row, a multiple of kChains × SIMD width long.
struct PeakArithmetic {
  ACERLAB_OP("peak_arithmetic")
  static constexpr int kChains = 12;
  Out<float> values;
  int rounds;
  float scale, shift;
};

/// Sweeps `rounds` times over `values`, one row whose length is a multiple of kPiece, with the widest loads.
/// Each sweep adds 1 to every value or, if `sums` is given, only reads.
struct PeakBandwidth {
  ACERLAB_OP("peak_bandwidth")
  static constexpr int kPiece = 1024;
  Out<float> values;
  int rounds;
  Out<float> sums;  ///< optional: values.cols / kPiece partial sums of everything that was read
};

}  // namespace acerlab::kernels
