// What the network's two passes share on the CPU.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/cpu/masked.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/twins.h"
#include "kernels/network.h"

namespace acerlab::kernels::cpu {

/// Whether a layer outgrows the nearest caches, so that its products are packed.
inline bool is_wide(const Layer& layer) { return std::int64_t{layer.in} * layer.out > 1 << 15; }

/// Whether so many cells, out of so many inputs, go through the first layer sooner as a dense matrix. A sparse
/// product loads a row of weights for each cell, where a dense one uses each load for several rows. Both add
/// the same terms in the same order.
inline bool is_dense(double cells, double inputs) { return cells >= 0.4 * inputs; }

/// The rows that pass through all the layers together. Packing a wide layer pays only for many.
inline int tile_rows(const Topology& net, int max_cells) {
  bool wide = is_wide(net.trunk[0]) && is_dense(max_cells, net.trunk[0].in);
  for (int i = 0; i < net.dense_count(); ++i) wide = wide || is_wide(net.dense(i));
  return wide ? 9 * kMaskRows : kMaskRows;
}

/// Room for a tile's inputs as a dense matrix, where rows can have enough cells for that.
class DenseInputs {
 public:
  DenseInputs(const Topology& net, int max_cells, int capacity, Scratch& scratch)
      : inputs_(net.trunk[0].in),
        x_(scratch.matrix(is_dense(max_cells, inputs_) ? std::min(capacity, tile_rows(net, max_cells)) : 0, inputs_)) {}

  /// Row i becomes row `picked[i]` of `sparse`. The result is absent if those rows are better left sparse.
  Matrix<const float> spread(int rows, SparseMatrix sparse, const int* picked) const {
    constexpr int kLeastRows = 4;  // fewer share no loads
    double cells = 0;
    for (int row = 0; row < rows; ++row) cells += *sparse.counts.at(picked[row]);
    if (rows < kLeastRows || !is_dense(cells / rows, inputs_)) return {};
    for (int row = 0; row < rows; ++row) {
      float* const dense = x_.at(row);
      std::fill_n(dense, inputs_, 0.0F);
      for (const auto [index, value] : std::span(sparse.cells.at(picked[row]), *sparse.counts.at(picked[row])))
        dense[index] += value;
    }
    return x_.read();
  }

 private:
  int inputs_;
  Matrix<float> x_;
};

/// Rows of weights, hidden values and heads all have room to fill their last vector.
inline int padded(int cols) { return round_up(cols, lanes()); }

}  // namespace acerlab::kernels::cpu
