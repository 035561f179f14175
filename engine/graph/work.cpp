#include "engine/graph/work.h"

#include <algorithm>

namespace acerlab::graph {
namespace {

bool is_product(const Node& node) {
  return node.kind == Kind::kProduct || node.function == Function::kProduct;
}

/// Returns the operand's size along the node's ragged axis, or 1 if the live counts do not limit it.
int ragged_size(const Node& node, const Operand& x) {
  if (is_product(node) && &x == &node.inputs[1] && node.ragged >= kRows)
    return node.ragged == kCols ? x.shape[kRows] : 1;
  if (is_product(node) && node.ragged == kCols && &x != &node.inputs.front()) return 1;
  return x.stride(node.ragged) != 0 ? x.shape[node.ragged] : 1;
}

double live_share(const Node& node, const WorkMeter& meter) {
  if (!node.live) return 1;
  int capacity = 1;
  Node::for_each_access(node, [&](const Operand& x, bool /*is_written*/) {
    if (!node.is_sparse || &x == &node.inputs[1] || &x == &node.outputs.front())
      capacity = std::max(capacity, ragged_size(node, x));
  });
  const kernels::In<int> rows{
      .learners = node.live.shape[kLearners], .rows = capacity, .live = node.live_counts()};
  return meter.rows(rows) / rows.learners / capacity;
}

/// Counts every row, live or not.
double flops_of(const Node& node) {
  const Shape &a = node.inputs.front().shape, &out = node.outputs.front().shape;
  if (!is_product(node))
    return node.function == Function::kIdentity
               ? 0
               : static_cast<double>((is_reduction(node.function) ? a : out).elements());
  // A batch axis that the result lacks is summed over.
  const Shape& b = node.inputs[1].shape;
  double flops = 2.0 * out[kRows] * b[kRows] * b[kCols];
  for (int axis = kChannels; axis < kRows; ++axis) flops *= std::max(out[kAxes[axis]], b[kAxes[axis]]);
  return flops;
}

}  // namespace

kernels::Work work_of(const Launch& launch, const WorkMeter& meter) {
  kernels::Work total;
  std::vector<const Region*> counted;
  for (const Node& node : launch.nodes) {
    const double share = live_share(node, meter);
    if (node.is_sparse) {
      const Shape& out = node.outputs.front().shape;
      const double entries = meter.sum(node.inputs.front().view<const kernels::Cell>(node.live_counts()),
                                       node.inputs.back().view<const int>());
      total += {2 * entries * out[kChannels] * out[kCols], entries * sizeof(kernels::Cell)};
    } else {
      total.flops += share * flops_of(node);
    }
    Node::for_each_access(node, [&](const Operand& x, bool /*is_written*/) {
      const bool is_auxiliary = &x == &node.live || (node.outputs.size() > 1 && &x == &node.outputs.back()) ||
                                (node.is_sparse && &x == &node.inputs.front());
      if (is_auxiliary || launch.scratch.contains(x.buffer.get()) ||
          std::ranges::any_of(counted, [&](const Region* other) { return *other == x; }))
        return;
      counted.push_back(&x);
      double bytes = static_cast<double>(x.type.size) * (ragged_size(node, x) > 1 ? share : 1);
      for (const Axis axis : kAxes) bytes *= x.stride(axis) != 0 ? x.shape[axis] : 1;
      total.bytes += bytes;
    });
  }
  return total;
}

}  // namespace acerlab::graph
