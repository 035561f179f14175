// Kernels that do nothing but arithmetic, or nothing but move memory: the roofs of the roofline.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

/// Takes each of `values`, [1, 1, a multiple of kChains times the lanes of a vector], through `rounds` of x ←
/// x·scale + shift in a register. A thread or a vector lane runs kChains of them side by side, which hides
/// the latency.
struct PeakArithmetic {
  ACERLAB_OP("peak_arithmetic")
  static constexpr int kChains = 12;
  Out<float> values;
  int rounds;
  float scale, shift;
};

/// Sweeps `rounds` times over `values`, [1, 1, a multiple of kPiece], with the widest loads. Each sweep adds
/// 1 to every value or, if there are `sums`, only reads.
struct PeakBandwidth {
  ACERLAB_OP("peak_bandwidth")
  static constexpr int kPiece = 1024;
  Out<float> values;
  int rounds;
  Out<float> sums;  ///< [1, 1, values / kPiece], which together come to the sum of all that was read
};

}  // namespace acerlab::kernels
