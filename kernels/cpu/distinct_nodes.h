// Finds the nodes (see shared_network.h) of a batch that have identical inputs, as most do because a dialogue
// mentions few slots. A *kind* is a distinct node input, and an *item* is a distinct (row, kind) pair. The
// CPU computes the activation h once per kind and u once per item.
#pragma once

#include <span>

#include "kernels/cpu/scratch.h"
#include "kernels/shared_network.h"

namespace acerlab::kernels::cpu {

/// A range of an observation's non-zero entries, which forms the sparse input of one layer.
struct CellRun {
  const Cell* cells;
  int count;
  int first_index;  ///< the index that the layer's first input has in the observation
};

/// Non-owning tables for one learner's batch. Kinds and items are numbered in order of first appearance.
class DistinctNodes {
 public:
  DistinctNodes(const NodeShape& shape, int rows, Scratch& scratch);

  /// Fills the tables. Nodes are compared by 64-bit hash: with 1,000 kinds, one batch in 10¹³ collides.
  void find(int rows, SparseMatrix x) const;

  std::span<const CellRun> kinds() const { return {runs_, runs_ + *kinds_}; }

  CellRun* global;              ///< [rows]: the inputs that belong to no node
  int* first_items;             ///< [rows + 1]: where each row's items begin
  int* kind_of_item;            ///< [items]
  int* item_of_node;            ///< [rows, nodes]
  std::array<float*, 2> flags;  ///< [items]: the node's first and second input

 private:
  struct Kind;

  void sum_hashes(int rows, SparseMatrix x) const;

  NodeShape shape_;
  int* kinds_;
  std::uint64_t* factors_;  // hash factors; this and the next array are indexed by input
  unsigned* node_of_cell_;
  // Both are [rows, nodes + 1]: where a node's entries begin (−1 if it has none), and the sum of the hashes
  // from there to the end of the row. The last column marks the row's end.
  int* begins_;
  std::uint64_t* sums_;
  CellRun* runs_;  // by kind
  Kind* known_;    // by kind
  int* buckets_;   // a hash table of kinds
};

}  // namespace acerlab::kernels::cpu
