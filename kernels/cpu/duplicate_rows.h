// Finds the identical rows of a batch, so that the network computes each distinct row (a *kind*) only once.
// In dialogues without speech recognition errors, over a third of the observations are duplicates.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// Non-owning tables for one batch. Kinds are numbered in order of first appearance.
class DuplicateRows {
 public:
  /// Returns the number of ints that the tables need for up to `capacity` rows.
  static int size(int capacity) { return 1 + 3 * capacity + buckets(capacity); }
  DuplicateRows(int* tables, int capacity)
      : count_(tables),
        first_(tables + 1),
        kind_(first_ + capacity),
        next_(kind_ + capacity),
        buckets_(next_ + capacity) {}

  void find(int rows, SparseMatrix x) const {
    const unsigned last = buckets(rows) - 1;
    std::fill_n(buckets_, last + 1, -1);  // each holds the latest row of a kind
    *count_ = 0;
    for (int row = 0; row < rows; ++row) {
      unsigned at = hash(x, row) & last;
      while (buckets_[at] >= 0 && !are_same(x, buckets_[at], row)) at = (at + 1) & last;
      if (const int before = buckets_[at]; before >= 0) {
        kind_[row] = kind_[before];
        next_[before] = row;
      } else {
        first_[kind_[row] = (*count_)++] = row;
      }
      next_[row] = rows;
      buckets_[at] = row;
    }
  }

  /// Fills the tables as if all rows were distinct.
  void assume_none(int rows) const {
    *count_ = rows;
    for (int row = 0; row < rows; ++row) first_[row] = kind_[row] = row, next_[row] = rows;
  }

  /// Returns the number of kinds among the first `rows` rows.
  int kinds_in(int rows) const {
    return static_cast<int>(std::lower_bound(first_, first_ + *count_, rows) - first_);
  }
  const int* kinds() const { return kind_; }
  /// Returns the first row of each kind.
  const int* firsts() const { return first_; }
  /// Returns, for each row, the next row of the same kind, or the batch's row count if there is none.
  const int* nexts() const { return next_; }

 private:
  static int buckets(int rows) { return static_cast<int>(std::bit_ceil(2U * rows + 1)); }

  static unsigned hash(SparseMatrix x, int row) {
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
    std::uint64_t total = 0;
    const Cell* const cells = x.cells.at(row);
    for (int i = 0, count = *x.counts.at(row); i < count; ++i) {
      const auto [index, value] = cells[i];
      const std::uint32_t bits = std::bit_cast<std::uint32_t>(value) ^ index;
      total += std::uint64_t{bits} * bits;
    }
    return static_cast<unsigned>(total * kOdd >> 32U);
  }

  static bool are_same(SparseMatrix x, int row, int other) {
    const int count = *x.counts.at(row);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): only the same bits give the same results
    return count == *x.counts.at(other) &&
           std::memcmp(x.cells.at(row), x.cells.at(other), count * sizeof(Cell)) == 0;
  }

  int *count_, *first_, *kind_, *next_, *buckets_;
};

}  // namespace acerlab::kernels::cpu
