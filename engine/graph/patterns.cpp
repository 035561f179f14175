// Implements `match_patterns` of passes.h.
#include <algorithm>
#include <map>
#include <optional>

#include "engine/graph/passes.h"

namespace acerlab::graph {
namespace {

bool has_packed_cols(const Region& x, int cols) { return x && (cols == 1 || x.stride(kCols) == 1); }

Region transposed(Region x) {
  std::swap(x.strides[kRows], x.strides[kCols]);
  x.shape = x.shape.with(kRows, x.shape[kCols]).with(kCols, x.shape[kRows]);
  return x;
}

/// Returns the consumer's output in the shape that the producer wrote, if the consumer copies that result
/// after a reshape.
std::optional<Operand> before_reshape(const Node& producer, const Node& consumer) {
  const Region &written = producer.outputs.front(), &read = consumer.inputs.front();
  Operand to = consumer.outputs.front();
  Region each_learner = to;
  each_learner.shape = to.shape.with(kChannels, 1).with(kLearners, 1);
  if (consumer.function != Function::kIdentity || consumer.live || !written.is_contiguous() ||
      !read.is_contiguous() || !each_learner.is_contiguous() || written.offset != read.offset ||
      written.shape.elements() != read.shape.elements() || written.shape[kChannels] != to.shape[kChannels] ||
      written.shape[kLearners] != to.shape[kLearners])
    return {};
  to.shape = written.shape;
  for (const Axis axis : kInnerAxes) to.strides[axis] = written.strides[axis];
  return to;
}

/// Returns one node that does the work of both, if there is one. `consumer` reads the result of `producer` as
/// its input number `input`.
std::optional<Node> combine(Node producer, const Node& consumer, std::size_t input) {
  const std::optional<Operand> target = producer.outputs.front() == consumer.inputs[input]
                                            ? consumer.outputs.front()
                                            : before_reshape(producer, consumer);
  if (!target) return {};
  const Operand& out = *target;
  const int cols = out.shape[kCols];
  const bool is_product = producer.kind == Kind::kProduct;
  if (producer.uses_blas || producer.kind == Kind::kToDense ||
      ((is_product || producer.function == Function::kProduct) && !has_packed_cols(out, cols)))
    return {};
  if (is_product && !producer.relu && consumer.function == Function::kRelu) {
    producer.relu = true;
  } else if (is_product && !producer.relu && !producer.inputs[2] && consumer.function == Function::kAdd) {
    producer.inputs[2] = consumer.inputs[1 - input];
    if (!has_packed_cols(producer.inputs[2], cols)) return {};
  } else if (consumer.function != Function::kIdentity) {
    return {};
  }
  producer.outputs.front() = out;
  if (overwrites_input(producer, producer)) return {};
  return producer;
}

class Matcher {
 public:
  explicit Matcher(std::vector<Node>& nodes) : nodes_(nodes) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      Node::for_each_access(nodes[i], [&](const Region& region, bool is_written) {
        Uses& uses = uses_[region.buffer.get()];
        ++(is_written ? uses.writes : uses.reads);
        if (is_written) uses.writer = i;
      });
    }
  }

  /// Moves the node that computes an input of instruction `at` into it, and leaves a label in its place.
  void absorb_producer(std::size_t at) {
    Node& consumer = nodes_[at];
    for (std::size_t i = 0; i < consumer.inputs.size(); ++i) {
      const Operand& input = consumer.inputs[i];
      Node* const producer = producer_of(input, at);
      if (producer == nullptr || uses_[input.buffer.get()].reads != 1 ||
          input.shape.elements() != consumer.outputs.front().shape.elements() ||
          !have_the_same_live_outputs(*producer, consumer) ||
          !std::all_of(producer + 1, &consumer + 1,
                       [&](const Node& node) { return are_in_one_segment(*producer, node); }))
        continue;
      if (std::optional<Node> both = combine(*producer, consumer, i)) {
        consumer = std::move(*both);
        *producer = {.kind = Kind::kLabel, .phase = consumer.phase, .needless = consumer.needless};
        return;
      }
    }
  }

  /// Makes product `at` read the sparse matrix from which its first factor was expanded.
  void read_sparse_factor(std::size_t at) {
    // The sparse kernel loads a row of weights for each entry, so it wins only if most entries are zero. It
    // also lacks the blocked sums that keep a very deep product accurate.
    constexpr int kSparsest = 2, kDeepest = 4096;
    Node& product = nodes_[at];
    const Operand& a = product.inputs.front();
    const Node* const expansion = producer_of(a, at);
    if (expansion == nullptr || expansion->kind != Kind::kToDense || expansion->needless != product.needless)
      return;
    const Region& dense = expansion->outputs.front();
    const bool is_transposed = dense != a;
    if ((is_transposed && transposed(dense) != a) || dense.shape[kChannels] > 1 ||
        a.shape[kCols] > kDeepest ||
        expansion->inputs.front().shape[kCols] * kSparsest > dense.shape[kCols] ||
        !has_packed_cols(product.inputs[1], product.inputs[1].shape[kCols]) ||
        expansion->live != product.live)
      return;
    product.is_sparse = true;
    if (is_transposed) {
      // An odd number of cells spreads the rows over the cache's sets.
      const Shape shape{a.shape[kRows], (a.shape[kCols] + 1) | 1};
      const DType type = DType::of<kernels::Cell>();
      product.outputs.push_back({{std::make_shared<Buffer>(Buffer{shape, shape.elements() * type.size}), 0,
                                  type, shape, shape.packed_strides()}});
    }
    product.inputs.front() = expansion->inputs[0];
    product.inputs.push_back(expansion->inputs[1]);
  }

 private:
  struct Uses {
    int reads = 0, writes = 0;
    std::size_t writer = 0;
  };

  static bool have_the_same_live_outputs(const Node& producer, const Node& consumer) {
    const bool is_reduced =
        producer.kind == Kind::kProduct
            ? producer.ragged == kCols || producer.outputs.front().shape[producer.ragged] == 1
            : producer.is_depth_ragged();
    if (!producer.live || is_reduced) return !consumer.live;
    return producer.live == consumer.live && producer.ragged == consumer.ragged;
  }

  /// Returns the only node that writes a temporary, if it would compute the same just before node `at`.
  Node* producer_of(const Region& region, std::size_t at) {
    if (!is_temporary(region)) return nullptr;
    const Uses& uses = uses_[region.buffer.get()];
    if (uses.writes != 1 || uses.writer >= at) return nullptr;
    Node& producer = nodes_[uses.writer];
    const bool is_stale = std::any_of(&producer + 1, &nodes_[at],
                                      [&](const Node& node) { return overwrites_input(node, producer); });
    return is_stale ? nullptr : &producer;
  }

  std::vector<Node>& nodes_;
  std::map<const Buffer*, Uses> uses_;
};

}  // namespace

void match_patterns(std::vector<Node>& nodes, Device device) {
  Matcher matcher(nodes);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (node.kind == Kind::kProduct && !device.is_cuda()) matcher.read_sparse_factor(i);
    if (node.kind == Kind::kInstruction &&
        (node.function == Function::kIdentity || node.function == Function::kAdd ||
         node.function == Function::kRelu))
      matcher.absorb_producer(i);
  }
}

}  // namespace acerlab::graph
