// The network of kernels/shared_network.h on the CPU, one layer at a time for the whole batch. Identical
// nodes are computed once; distinct_nodes.h defines *kind* and *item*. A cotangent is a loss gradient.
#include "kernels/shared_network.h"

#include <span>

#include "kernels/cpu/distinct_nodes.h"
#include "kernels/cpu/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/shared_network.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/strip-inl.h"
#include "kernels/rows/shared_heads-inl.h"

ACERLAB_LANES_BEGIN

using cpu::CellRun;
using cpu::DistinctNodes;
using cpu::Scratch;

/// The outputs of each layer, or their cotangents.
struct Activations {
  Activations(const SharedTopology& net, std::int64_t rows, Scratch& scratch)
      : g(scratch.matrix(rows, net.global.out)),
        from_g(scratch.matrix(rows, net.mix.out)),
        global_out(scratch.matrix(rows, net.global_head.out)),
        h(scratch.matrix(rows * net.nodes, net.node.out)),
        from_h(scratch.matrix(rows * net.nodes, net.mix.out)),
        u(scratch.matrix(rows * net.nodes, net.mix.out)),
        node_out(scratch.matrix(rows * net.nodes, net.node_head.out)) {}

  Matrix<float> g, from_g, global_out;  ///< one row per observation
  Matrix<float> h, from_h;              ///< one row per kind
  Matrix<float> u, node_out;            ///< one row per item
};

/// The data that the forward pass saves for the backward pass.
struct Kept {
  Kept(const SharedTopology& net, int rows, Scratch& scratch)
      : nodes(net, rows, scratch), y(net, rows, scratch), payloads(scratch.matrix(3, rows * net.nodes)) {}

  DistinctNodes nodes;
  Activations y;
  Matrix<float> payloads;  ///< a row for each field of NodePayload, and a column for each item
};

/// The backward pass's own memory: the cotangents, and the dense layers' weights as [out, in].
struct BackwardScratch {
  BackwardScratch(const SharedTopology& net, int rows, Scratch& scratch)
      : dy(net, rows, scratch),
        node_head(scratch.matrix(net.node_head.out, net.mix.out)),
        node_head_gradient(scratch.matrix(net.node_head.out, net.mix.out)),
        global_head(scratch.matrix(net.global_head.out, net.global.out)),
        mix_of_h(scratch.matrix(net.mix.out, net.node.out)),
        mix_of_g(scratch.matrix(net.mix.out, net.global.out)) {}

  Activations dy;
  Matrix<float> node_head, node_head_gradient, global_head, mix_of_h, mix_of_g;
};

template <class Layout>
int lines_of(const SharedTopology& net, int rows) {
  Scratch counter(nullptr);
  const Layout layout(net, rows, counter);
  return static_cast<int>(counter.floats() / Layer::kAlignment);
}

int kept_lines(const SharedTopology& net, int rows) { return lines_of<Kept>(net, rows); }
int scratch_lines(const SharedTopology& net, int rows) { return lines_of<BackwardScratch>(net, rows); }

/// The Row type of SharedHeads (rows/shared_heads-inl.h). Nodes that share an item add up their cotangents.
struct KeptRow {
  HWY_INLINE KeptRow(const SharedTopology& net, const Kept& kept, int row,
                     const Activations* cotangents = nullptr)
      : kept_(kept), dy_(cotangents), row_(row), first_(row * net.nodes) {}

  HWY_INLINE const float* global() const { return kept_.y.global_out.at(row_); }
  HWY_INLINE const float* node(int n) const { return kept_.y.node_out.at(items()[n]); }
  HWY_INLINE bool is_present(int n) const { return kept_.nodes.flags[0][items()[n]] != 0; }
  HWY_INLINE NodePayload<float> payload(int n) const {
    const Matrix<float> own = kept_.payloads.from(0, items()[n]);
    return {*own.at(0), *own.at(1), *own.at(2)};
  }
  HWY_INLINE float* global_cotangent() const { return dy_->global_out.at(row_); }
  HWY_INLINE float* node_cotangent(int n) const { return dy_->node_out.at(items()[n]); }

 private:
  HWY_INLINE const int* items() const { return kept_.nodes.item_of_node + first_; }

  const Kept& kept_;
  const Activations* dy_;
  int row_, first_;
};

/// Weights are padded with zeros, which give zero outputs, so every product can work in whole SIMD vectors.
HWY_INLINE int padded(int cols) { return round_up(cols, kLanes); }

/// Computes one panel of columns (see strip-inl.h) of y = relu(layer·x), for sparse rows x.
template <int kVectors>
struct SparseLayerPanel {
  HWY_NOINLINE static void run(std::span<const CellRun> x, Layer layer, const float* flat, Matrix<float> y,
                               int col, int /*tail_cols*/) {
    const Matrix<const float> weights = layer.weights(flat).from(0, col);
    const auto biases = Strip<kVectors>::load(weights.at(layer.in));
    for (int row = 0; const auto [cells, count, first_index] : x) {
      auto sums = biases;
      for (const Cell cell : std::span(cells, count))
        sums.add(cell.value, Strip<kVectors>::load(held(weights.at(cell.index - first_index))));
      sums.rectify();
      sums.store(y.at(row++) + col, Whole());
    }
  }
};

/// Adds xᵀ·dy to one panel of columns of a sparse layer's gradient.
template <int kVectors>
struct SparseGradientPanel {
  HWY_NOINLINE static void run(std::span<const CellRun> x, Layer layer, float* flat, Matrix<float> dy,
                               int col, int /*tail_cols*/) {
    const Matrix<float> gradient = layer.weights(flat).from(0, col);
    auto biases = Strip<kVectors>::load(gradient.at(layer.in));
    for (int row = 0; const auto [cells, count, first_index] : x) {
      const auto cotangent = Strip<kVectors>::load(dy.at(row++) + col);
      biases.add(1, cotangent);
      for (const Cell cell : std::span(cells, count)) {
        float* const place = gradient.at(cell.index - first_index);
        auto sums = Strip<kVectors>::load(place);
        sums.add(cell.value, cotangent);
        sums.store(place, Whole());
      }
    }
    biases.store(gradient.at(layer.in), Whole());
  }
};

/// The widest panel of the two kernels above, each of which holds two strips in registers.
inline constexpr int kStripVectors = kSums / 2;

/// Computes u = relu(from_h + from_g). By-value arguments cannot alias stores, so they stay in registers.
HWY_NOINLINE void mix(const SharedTopology net, const Kept kept, int rows) {
  const auto& [nodes, y, payloads] = kept;
  for (int col = 0; col < net.mix.out; col += kLanes) {
    for (int row = 0, item = 0; row < rows; ++row) {
      const Floats from_g = Whole::load_part(y.from_g.at(row) + col);
      for (const int end = nodes.first_items[row + 1]; item < end; ++item)
        Whole::store(y.u.at(item) + col,
                     relu(from_g + Whole::load_part(y.from_h.at(nodes.kind_of_item[item]) + col)));
    }
  }
}

/// Sums the cotangents of u per row into `dy.from_g`, and per kind into `dy.from_h`.
HWY_NOINLINE void pull_back_mix(const SharedTopology net, const DistinctNodes nodes, const Activations dy,
                                int rows) {
  for (int col = 0; col < net.mix.out; col += kLanes) {
    for (int row = 0, item = 0; row < rows; ++row) {
      Floats total = 0;
      for (const int end = nodes.first_items[row + 1]; item < end; ++item) {
        const Floats own = Whole::load_part(dy.u.at(item) + col);
        float* const from_h = dy.from_h.at(nodes.kind_of_item[item]) + col;
        Whole::store(from_h, Whole::load_part(from_h) + own);
        total += own;
      }
      Whole::store(dy.from_g.at(row) + col, total);
    }
  }
}

/// Computes each item's NodePayload. It vectorises over items, since a row's few nodes would not fill lanes.
void find_payloads(const SharedTopology& net, const Kept& kept, int items) {
  const Matrix<float> outputs = kept.y.node_out, found = kept.payloads;
  for (int item = 0, logit = net.payload_logit(), q = net.payload_q(); item < items; ++item) {
    found.at(0)[item] = outputs.at(item)[logit];
    found.at(1)[item] = outputs.at(item)[q];
  }
  for (const Chunk at : chunks(items)) {
    const auto [logit, q, off_centre] = payload_of(at.load(kept.nodes.flags[0]), at.load(kept.nodes.flags[1]),
                                                   at.load(found.at(0)), at.load(found.at(1)));
    at.store(found.at(0), logit);
    at.store(found.at(1), q);
    at.store(found.at(2), off_centre);
  }
}

void run_layers(const SharedTopology& net, const float* flat, const Kept& kept, int rows) {
  const auto& [nodes, y, payloads] = kept;
  const int kinds = static_cast<int>(nodes.kinds().size()), items = nodes.first_items[rows];
  const auto sparse = [&](const Layer& layer, std::span<const CellRun> x, Matrix<float> out) HWY_ATTR {
    for_each_panel<SparseLayerPanel, kStripVectors>(padded(layer.out), x, layer, flat, out);
  };
  const auto linear = [&](const Layer& layer, int count, Matrix<float> x, Matrix<float> out) HWY_ATTR {
    return Product{count, padded(layer.out), layer.in, x.read(), layer.weights(flat),
                   out,   layer.biases(flat)};
  };
  sparse(net.global, {nodes.global, nodes.global + rows}, y.g);
  sparse(net.node, nodes.kinds(), y.h);
  cpu::multiply(linear(net.global_head, rows, y.g, y.global_out));
  cpu::multiply(linear(net.mix_of_g(), rows, y.g, y.from_g));
  Product from_h = linear(net.mix_of_h(), kinds, y.h, y.from_h);
  from_h.start = {};
  cpu::multiply(from_h);
  mix(net, kept, rows);
  cpu::multiply(linear(net.node_head, items, y.u, y.node_out));
  find_payloads(net, kept, items);
}

HWY_FLATTEN void write_heads(const SharedTopology net, const Kept kept, const HeadViews<float> heads,
                             RowTile all) {
  for (int row = 0; row < all.rows; ++row)
    SharedHeads(net, KeptRow(net, kept, row)).write({heads, all.learner, row, all.channel});
}

HWY_FLATTEN void pull_back_heads(const SharedBackward op, const Kept kept, const Activations dy,
                                 RowTile all) {
  cpu::clear(all.rows, op.net.global_head.out, dy.global_out);
  cpu::clear(kept.nodes.first_items[all.rows], op.net.node_head.out, dy.node_out);
  for (int row = 0; row < all.rows; ++row) {
    SharedHeads(op.net, KeptRow(op.net, kept, row, &dy))
        .pull_back({op.heads, all.learner, row, all.channel},
                   HeadRows<const float>::row_or_null(op.q_cells, all.learner, row, all.channel));
  }
}

void pull_back_layers(const SharedTopology& net, const Kept& kept, const BackwardScratch& scratch, int rows,
                      float* gradient) {
  const auto& [nodes, y, payloads] = kept;
  const Activations& dy = scratch.dy;
  const int kinds = static_cast<int>(nodes.kinds().size()), items = nodes.first_items[rows];
  // Adds to a dense layer's gradient, and returns the product that gives the cotangent of its input x.
  const auto through = [&](const Layer& layer, int count, Matrix<float> x, Matrix<float> d_out,
                           Matrix<float> transposed, Matrix<float> dx) HWY_ATTR {
    const Matrix<float> own = layer.weights(gradient);
    cpu::multiply(Product{layer.in, padded(layer.out), count, x.read().transposed(), d_out.read(), own});
    return Product{count, padded(layer.in), layer.out, d_out.read(), transposed.read(), dx, {},
                   false, x.read()};
  };
  const auto add_biases = [&](const Layer& layer, int count, Matrix<float> d_out) HWY_ATTR {
    cpu::add_rows(count, padded(layer.out), d_out.read(), layer.biases(gradient).data);
  };
  const auto sparse = [&](const Layer& layer, std::span<const CellRun> x, Matrix<float> d_out) HWY_ATTR {
    for_each_panel<SparseGradientPanel, kStripVectors>(padded(layer.out), x, layer, gradient, d_out);
  };

  std::fill_n(gradient, net.size(), 0.0F);
  add_biases(net.node_head, items, dy.node_out);
  // The node head's few outputs would leave lanes idle, so its gradient is computed transposed.
  const Matrix<const float> d_out = dy.node_out.read();
  const int outputs = net.node_head.out, units = padded(net.mix.out);
  cpu::multiply(Product{outputs, units, items, d_out.transposed(), y.u.read(), scratch.node_head_gradient});
  cpu::pack(net.mix.out, outputs, scratch.node_head_gradient.read().transposed(),
            net.node_head.weights(gradient));
  cpu::multiply(Product{items, units, outputs, d_out, scratch.node_head.read(), dy.u, {}, false, y.u.read()});
  cpu::clear(kinds, net.mix.out, dy.from_h);
  pull_back_mix(net, nodes, dy, rows);
  cpu::multiply(through(net.mix_of_h(), kinds, y.h, dy.from_h, scratch.mix_of_h, dy.h));
  sparse(net.node, nodes.kinds(), dy.h);

  add_biases(net.global_head, rows, dy.global_out);
  cpu::multiply(through(net.global_head, rows, y.g, dy.global_out, scratch.global_head, dy.g));
  add_biases(net.mix_of_g(), rows, dy.from_g);
  Product through_mix = through(net.mix_of_g(), rows, y.g, dy.from_g, scratch.mix_of_g, dy.g);
  through_mix.start = dy.g.read();
  cpu::multiply(through_mix);
  sparse(net.global, {nodes.global, nodes.global + rows}, dy.g);
}

void shared_forward(const SharedForward& op) {
  for (int learner = 0; learner < op.cells.learners; ++learner) {
    const int rows = op.cells.live_rows(learner);
    if (rows == 0) continue;
    Scratch memory(op.kept.row(learner, 0));
    const Kept kept(op.net, op.cells.rows, memory);
    kept.nodes.find(rows, {matrix(op.cells, learner), matrix(op.counts, learner)});
    // The average network runs first, so that the saved activations are those of `op.weights`.
    for (int channel = op.channels() - 1; channel >= 0; --channel) {
      run_layers(op.net, (channel == 0 ? op.weights : op.average).row(learner, 0), kept, rows);
      write_heads(op.net, kept, op.heads, {learner, channel, 0, rows});
    }
  }
}

void shared_backward(const SharedBackward& op) {
  const SharedTopology& net = op.net;
  Scratch own_memory(op.scratch.data);
  const BackwardScratch scratch(net, op.cells.rows, own_memory);
  for (int learner = 0; learner < op.cells.learners; ++learner) {
    const int rows = op.cells.live_rows(learner);
    Scratch memory(op.kept.row(learner, 0));
    const Kept kept(net, op.cells.rows, memory);
    if (rows == 0) kept.nodes.find(0, {});  // the forward pass skips empty batches
    const auto transpose = [&](const Layer& layer, Matrix<float> to) {
      cpu::clear(layer.out, layer.in, to);
      cpu::pack(layer.out, layer.in, layer.weights(op.weights.row(learner, 0)).transposed(), to);
    };
    transpose(net.node_head, scratch.node_head);
    transpose(net.global_head, scratch.global_head);
    transpose(net.mix_of_h(), scratch.mix_of_h);
    transpose(net.mix_of_g(), scratch.mix_of_g);
    for (int channel = 0; channel < op.gradient.channels; ++channel) {
      pull_back_heads(op, kept, scratch.dy, {learner, channel, 0, rows});
      pull_back_layers(net, kept, scratch, rows, op.gradient.row(learner, 0, channel));
    }
  }
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(SharedForward, shared_forward)
ACERLAB_ON_CPU(SharedBackward, shared_backward)

#if HWY_ONCE
namespace acerlab::kernels {

HWY_EXPORT(kept_lines);
HWY_EXPORT(scratch_lines);

int SharedForward::cpu_kept_lines(const SharedTopology& net, int rows) {
  return HWY_DYNAMIC_DISPATCH(kept_lines)(net, rows);
}

int SharedBackward::cpu_scratch_lines(const SharedTopology& net, int rows) {
  return HWY_DYNAMIC_DISPATCH(scratch_lines)(net, rows);
}

}  // namespace acerlab::kernels
#endif
