// Which nodes of a batch have the same cells. Most repeat another, since nobody has spoken of most slots. The
// CPU's shared network computes h once for each *kind* of node, and u once for each *item*, which is a kind
// in a row.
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

  /// Nodes are of one kind if their 64-bit hashes are equal. Among a thousand kinds, that confuses two once
  /// in 10¹³ batches.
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
  std::uint64_t* factors_;  // by a cell's index, as is the next
  unsigned* node_of_cell_;
  // Both are [rows, nodes + 1]: where a node's cells begin, or -1 if it has none, and the sum of the hashes
  // from there on. The last column is the row's end.
  int* begins_;
  std::uint64_t* sums_;
  CellRun* runs_;  // by kind
  Kind* known_;    // by kind
  int* buckets_;   // a hash table of kinds
};

}  // namespace acerlab::kernels::cpu
