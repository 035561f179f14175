#include "kernels/cpu/distinct_nodes.h"

#include <algorithm>
#include <bit>

namespace acerlab::kernels::cpu {

struct DistinctNodes::Kind {
  std::uint64_t hash;
  std::array<float, 2> flags;
  int latest_item;
};

namespace {

std::size_t buckets_for(std::int64_t nodes) { return std::bit_ceil(static_cast<std::size_t>(2 * nodes + 2)); }

/// Returns the value of a node's first (`which` = 0) or second (1) input.
float input_of(const CellRun& run, int which) {
  for (int i = 0; i < std::min(run.count, which + 1); ++i) {
    if (run.cells[i].index == run.first_index + which) return run.cells[i].value;
  }
  return 0;
}

}  // namespace

DistinctNodes::DistinctNodes(const NodeShape& shape, int rows, Scratch& scratch) : shape_(shape) {
  const std::int64_t nodes = std::int64_t{rows} * shape.nodes;
  global = scratch.take<CellRun>(rows);
  first_items = scratch.take<int>(rows + 1);
  kind_of_item = scratch.take<int>(nodes);
  item_of_node = scratch.take<int>(nodes);
  flags = {scratch.take<float>(nodes), scratch.take<float>(nodes)};
  kinds_ = scratch.take<int>(1);
  factors_ = scratch.take<std::uint64_t>(shape.cells());
  node_of_cell_ = scratch.take<unsigned>(shape.cells());
  sums_ = scratch.take<std::uint64_t>(rows + nodes);
  begins_ = scratch.take<int>(rows + nodes);
  runs_ = scratch.take<CellRun>(nodes);
  known_ = scratch.take<Kind>(nodes);
  buckets_ = scratch.take<int>(static_cast<std::int64_t>(buckets_for(nodes)));
}

// A node's hash is Σ (value's bits × a random factor). Multiplication carries a difference only to higher
// bits, so the bytes are reversed to put the exponent lowest. distinct_nodes.h explains nodes and kinds.
void DistinctNodes::sum_hashes(int rows, SparseMatrix x) const {
  const NodeShape shape = shape_;
  std::uint64_t *const factors = factors_, *sums = sums_;
  unsigned* const nodes = node_of_cell_;
  int* begins = begins_;
  std::uint64_t state = 1;
  for (int cell = 0; cell < shape.node_cells; ++cell) {
    state = (state ^ state >> 32U) * 0x9e3779b97f4a7c15;
    for (int node = 0, index = shape.global_cells + cell; node < shape.nodes;
         ++node, index += shape.node_cells)
      factors[index] = state | 1U, nodes[index] = node;
  }

  // One loop covers all the nodes of a row, backwards. A loop per node would mispredict nearly every exit.
  std::fill_n(begins, std::int64_t{rows} * (shape.nodes + 1), -1);
  for (int row = 0; row < rows; ++row, sums += shape.nodes + 1, begins += shape.nodes + 1) {
    const Cell* const cells = x.cells.at(row);
    std::uint64_t sum = sums[shape.nodes] = 0;
    std::int64_t i = begins[shape.nodes] = *x.counts.at(row);
    while (i > 0 && cells[i - 1].index >= shape.global_cells) {
      const auto [index, value] = cells[--i];
      const unsigned node = nodes[index];
      sums[node] = sum += factors[index] * __builtin_bswap32(std::bit_cast<std::uint32_t>(value));
      begins[node] = static_cast<int>(i);
    }
    global[row] = {cells, static_cast<int>(i), 0};
  }
}

void DistinctNodes::find(int rows, SparseMatrix x) const {
  sum_hashes(rows, x);
  const int nodes = shape_.nodes;
  const std::size_t buckets = buckets_for(std::int64_t{rows} * nodes);
  const int shift = std::countl_zero(buckets) + 1;
  std::fill_n(buckets_, buckets, -1);
  int kinds = 0, items = 0;
  const std::uint64_t* sums = sums_;
  const int* begins = begins_;
  for (int row = 0; row < rows; ++row, sums += nodes + 1, begins += nodes + 1) {
    const int first_item = first_items[row] = items;
    for (int node = nodes - 1, after = nodes; node >= 0; --node) {
      const int own = begins[node] >= 0 ? node : after;
      const std::uint64_t hash = sums[own] - sums[after];
      std::size_t bucket = hash >> shift;
      while (buckets_[bucket] >= 0 && known_[buckets_[bucket]].hash != hash)
        bucket = (bucket + 1) & (buckets - 1);
      int kind = buckets_[bucket];
      if (kind < 0) {
        const CellRun run{x.cells.at(row) + begins[own], begins[after] - begins[own],
                          shape_.global_cells + node * shape_.node_cells};
        runs_[buckets_[bucket] = kind = kinds++] = run;
        known_[kind] = {hash, {input_of(run, 0), input_of(run, 1)}, -1};
      }
      Kind& known = known_[kind_of_item[items] = kind];
      // This uses arithmetic because a branch would often be mispredicted.
      const int is_new = known.latest_item < first_item ? 1 : 0;
      item_of_node[row * nodes + node] = known.latest_item = std::max(known.latest_item, is_new * items);
      items += is_new;
      after = own;
    }
  }
  first_items[rows] = items;
  *kinds_ = kinds;
  for (int item = 0; item < items; ++item) {
    for (const int which : {0, 1}) flags[which][item] = known_[kind_of_item[item]].flags[which];
  }
}

}  // namespace acerlab::kernels::cpu
