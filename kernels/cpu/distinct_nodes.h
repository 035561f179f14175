// Which nodes of a batch have the same cells. Most repeat another, since nobody has spoken of most slots. The
// CPU's shared network computes h once for each *kind* of node, and u once for each *item*, which is a kind in a row.
#pragma once

#include <span>

#include "kernels/cpu/scratch.h"
#include "kernels/shared_network.h"

namespace acerlab::kernels::cpu {

/// Consecutive cells of an observation, which are the sparse input of one layer.
struct CellRun {
  const Cell* cells;
  int count;
  int first_index;  ///< the index that the layer's first input has in the observation
};

/// A view of one learner's tables. Kinds and items are numbered in the order in which they first come.
class DistinctNodes {
 public:
  DistinctNodes(const NodeShape& shape, int rows, Scratch& scratch);

  /// Nodes are of one kind if their 64-bit hashes are equal. Among a thousand kinds, that confuses two once in
  /// 10¹³ batches.
  void find(int rows, SparseMatrix x) const;

  std::span<const CellRun> kinds() const { return {runs_, runs_ + *kinds_}; }

  CellRun* global;              ///< [rows]
  int* first_items;             ///< [rows + 1]
  int* kind_of_item;            ///< [items]
  int* item_of_node;            ///< [rows, nodes]
  std::array<float*, 2> flags;  ///< [items]: the first and the second cell

 private:
  struct Kind;

  void sum_hashes(int rows, SparseMatrix x) const;

  NodeShape shape_;
  int* kinds_;
  // By a cell's index. Its part is 0 if it is global, and 1 + n if it is node n's.
  std::uint64_t* factors_;
  unsigned* parts_;
  // By row and part: the sum of the hashes so far, and where the part's cells end. That is 0 if it has none.
  std::uint64_t* sums_;
  int* ends_;
  CellRun* runs_;  // by kind
  Kind* known_;    // by kind
  int* buckets_;   // a hash table of kinds
};

}  // namespace acerlab::kernels::cpu
