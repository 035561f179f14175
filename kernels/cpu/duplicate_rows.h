// The rows of a batch that are the same. A network need take each such kind only once: without recognition
// errors, over a third of a batch's beliefs repeat an earlier one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// A view of one learner's tables. Kinds are numbered in the order in which they first come.
class DuplicateRows {
 public:
  /// The ints that a batch with room for so many rows needs.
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

  /// Takes every row for a kind of its own.
  void assume_none(int rows) const {
    *count_ = rows;
    for (int row = 0; row < rows; ++row) first_[row] = kind_[row] = row, next_[row] = rows;
  }

  /// How many kinds the first rows hold.
  int kinds_in(int rows) const {
    return static_cast<int>(std::lower_bound(first_, first_ + *count_, rows) - first_);
  }
  /// The kind of each row.
  const int* kinds() const { return kind_; }
  /// The first row of each kind.
  const int* firsts() const { return first_; }
  /// For each row the next of the same kind, or one past the batch.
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
