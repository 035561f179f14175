// What the network's two passes share on the CPU.
#pragma once

#include <algorithm>

#include "kernels/cpu/masked.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/twins.h"
#include "kernels/network.h"

namespace acerlab::kernels::cpu {

/// Whether a layer outgrows the nearest caches, so that its products are packed.
inline bool is_wide(const Layer& layer) { return std::int64_t{layer.in} * layer.out > 1 << 15; }

/// The rows that pass through all the layers together. Packing a wide layer pays only for many.
inline int tile_rows(const Topology& net) {
  for (int i = 0; i < net.dense_count(); ++i) {
    if (is_wide(net.dense(i))) return 9 * kMaskRows;
  }
  return kMaskRows;
}

/// Rows of weights, hidden values and heads all have room to fill their last vector.
inline int padded(int cols) { return round_up(cols, lanes()); }

}  // namespace acerlab::kernels::cpu
