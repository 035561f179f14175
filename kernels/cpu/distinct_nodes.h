// Nodes of one row that have the same cells have the same outputs, so the CPU takes them through the shared
// network once. In a dialogue about half of the slots repeat another: nobody has spoken of them.
#pragma once

#include <algorithm>

#include "kernels/cpu/scratch.h"
#include "kernels/shared_network.h"

namespace acerlab::kernels::cpu {

/// Consecutive cells of an observation, which are the sparse input of one layer.
struct CellRun {
  const Cell* cells;
  int count;
  int first_index;  ///< the index that the layer's first input has in the observation

  bool has_same_inputs(const CellRun& other) const {
    return count == other.count && std::equal(cells, cells + count, other.cells, [&](Cell own, Cell theirs) {
             return own.index - first_index == theirs.index - other.first_index && own.value == theirs.value;
           });
  }
  /// The value of the layer's first or second input.
  float input(int which) const {
    for (int i = 0; i < std::min(count, which + 1); ++i) {
      if (cells[i].index == first_index + which) return cells[i].value;
    }
    return 0;
  }
};

/// Tables for one learner's rows. The distinct nodes are numbered through the batch, row after row.
struct DistinctNodes {
  struct Flags {
    float present, usual;  ///< a node's first two cells
  };

  DistinctNodes(const NodeShape& shape, int capacity, Scratch& scratch)
      : global(scratch.take<CellRun>(capacity)),
        node(scratch.take<CellRun>(std::int64_t{capacity} * shape.nodes)),
        flags(scratch.take<Flags>(std::int64_t{capacity} * shape.nodes)),
        first_of_row(scratch.take<int>(capacity + 1)),
        number(scratch.take<int>(std::int64_t{capacity} * shape.nodes)) {}

  void find(const NodeShape& shape, int rows, SparseMatrix x) const {
    int found = 0;
    for (int row = 0; row < rows; ++row) {
      const Cell* next = x.cells.at(row);
      const Cell* const end = next + *x.counts.at(row);
      const auto take_run = [&](int first_index, int inputs) {
        const Cell* const first = next;
        while (next != end && next->index < first_index + inputs) ++next;
        return CellRun{first, static_cast<int>(next - first), first_index};
      };
      global[row] = take_run(0, shape.global_cells);
      first_of_row[row] = found;
      for (int n = 0; n < shape.nodes; ++n) {
        const CellRun run = take_run(shape.global_cells + n * shape.node_cells, shape.node_cells);
        int same = found - 1;
        while (same >= first_of_row[row] && !run.has_same_inputs(node[same])) --same;
        if (same < first_of_row[row]) {
          same = found++;
          node[same] = run;
          flags[same] = {run.input(0), run.input(1)};
        }
        number[row * shape.nodes + n] = same;
      }
    }
    first_of_row[rows] = found;
  }

  CellRun* global;    ///< [rows]
  CellRun* node;      ///< [distinct nodes]
  Flags* flags;       ///< [distinct nodes]
  int* first_of_row;  ///< [rows + 1]: the number of each row's first distinct node
  int* number;        ///< [rows, nodes]: which distinct node each node is
};

}  // namespace acerlab::kernels::cpu
