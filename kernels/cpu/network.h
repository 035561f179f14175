// Helpers shared by the CPU's forward and backward passes of kernels/network.h.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/cpu/duplicate_rows.h"
#include "kernels/cpu/masked.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/scratch.h"
#include "kernels/network.h"

namespace acerlab::kernels::cpu {

/// Returns whether a layer is too large for the nearest caches, so that its products are blocked and packed.
inline bool is_wide(const Layer& layer) { return std::int64_t{layer.in} * layer.out > 1 << 15; }

/// Returns whether the first layer is faster as a dense product when `cells` of its `inputs` are non-zero. A
/// sparse product loads a row of weights per non-zero, whereas a dense one reuses each load for several rows.
/// Both add the same terms in the same order.
inline bool is_dense(double cells, double inputs) { return cells >= 0.4 * inputs; }

/// Returns how many rows pass through all the layers together. Packing a wide layer pays only for many rows.
inline int tile_rows(const Topology& net, int max_cells) {
  bool wide = is_wide(net.trunk[0]) && is_dense(max_cells, net.trunk[0].in);
  for (int i = 0; i < net.dense_count(); ++i) wide = wide || is_wide(net.dense(i));
  return wide ? 9 * kMaskRows : kMaskRows;
}

/// A buffer for a tile's inputs as a dense matrix. It is empty if no row can be dense enough to use it.
class DenseInputs {
 public:
  DenseInputs(const Topology& net, int max_cells, int capacity, Scratch& scratch)
      : inputs_(net.trunk[0].in),
        x_(scratch.matrix(is_dense(max_cells, inputs_) ? std::min(capacity, tile_rows(net, max_cells)) : 0,
                          inputs_)) {}

  /// Returns the dense inputs of a tile of distinct rows, or a null matrix if the sparse product is faster.
  Matrix<const float> of(const auto& op, const DuplicateRows& duplicates, const RowTile& tile) const {
    constexpr int kLeastRows = 4;  // with fewer rows, a dense product reuses too few loads
    if (op.dense) return matrix(op.dense, tile.learner).from(tile.first);
    const std::span rows(duplicates.firsts() + tile.first, tile.rows);
    double count = 0;
    for (const int row : rows) count += op.counts(tile.learner, row);
    if (tile.rows < kLeastRows || !is_dense(count / tile.rows, inputs_)) return {};
    for (int i = 0; const int row : rows)
      spread({op.cells.row(tile.learner, row), std::size_t(op.counts(tile.learner, row))}, x_.at(i++));
    return x_.read();
  }

 private:
  void spread(std::span<const Cell> cells, float* dense) const {
    if (std::ssize(cells) == inputs_) {
      std::ranges::transform(cells, dense, &Cell::value);
      return;
    }
    std::fill_n(dense, inputs_, 0.0F);
    for (const auto [index, value] : cells) dense[index] = value;
  }

  int inputs_;
  Matrix<float> x_;
};

/// Rounds up to whole SIMD vectors. Rows of weights, hidden values and heads all have that much padding.
inline int padded(int cols) { return round_up(cols, lanes()); }

}  // namespace acerlab::kernels::cpu
