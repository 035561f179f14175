// The shared network's two passes, for one tile of rows.
//
// A Block is the threads that work on a tile together. It has these static functions:
//
//   multiply(product)          columns come in fours, and all matrices but `a` have rows on 16 bytes
//   for_each(count, body)      calls body(i) with a set of lanes for each i
//   sync()                     lets every thread read what the others wrote

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

template <class Block>
class SharedTile {
 public:
  ACERLAB_LANES SharedTile(const SharedTopology& net, const SharedWorkspace& layout, float* workspace,
                           const float* weights)
      : net_(net), at_(layout), workspace_(workspace), weights_(weights) {}

  /// Leaves every activation in the workspace.
  ACERLAB_LANES void forward(const RowTile& tile, const In<Cell>& cells, const In<int>& counts) const {
    const int items = tile.rows * net_.nodes;
    Block::for_each(tile.rows, [&](int row) {
      spread(row, cells.row(tile.learner, tile.first + row), counts(tile.learner, tile.first + row));
    });
    Block::sync();
    apply(net_.global, tile.rows, at_.global_x, at_.g, true);
    apply(net_.node, items, at_.node_x, at_.h, true);
    Block::sync();
    apply(net_.global_head, tile.rows, at_.g, at_.global_out, false);
    apply(mix_of_g(), tile.rows, at_.g, at_.from_g, false);
    Block::sync();
    Block::for_each(tile.rows, [&](int row) {
      for (const Chunk at : chunks(cols(net_.mix.out))) {
        const Floats shared = at.load(of(at_.from_g).at(row));
        for (int node = 0; node < net_.nodes; ++node) at.store(of_node(at_.u, row, node), shared);
      }
    });
    Block::sync();
    Block::multiply({items, cols(net_.mix.out), net_.node.out, in(at_.h), net_.mix.weights(weights_),
                     of(at_.u), in(at_.u), true});
    Block::sync();
    apply(net_.node_head, items, at_.u, at_.node_out, false);
    Block::sync();
  }

  /// After `forward`.
  ACERLAB_LANES void write(const RowTile& tile, const HeadViews<float>& heads) const {
    Block::for_each(tile.rows, [&](int row) {
      const float* const global = of(at_.global_out).at(row);
      if (float* const policy = row_of(heads.policy, tile, row)) {
        for_each_index(net_.global_actions, [&](int action) { policy[action] = global[action]; });
        for_each_node_action([&](int node, int action, int col) { policy[col] = output(row, node, action); });
      }
      if (float* const q = row_of(heads.q, tile, row); q != nullptr && heads.q.cols == 1) {
        if (leads()) *q = global[net_.value()];
      } else if (q != nullptr) {
        const float value = global[net_.value()];
        const float centre = net_.centred != 0 ? centre_of(row) : 0;
        for_each_index(net_.global_actions, [&](int action) {
          q[action] = global[net_.global_q() + action] + value + (is_centred(action) ? centre : 0);
        });
        for_each_node_action([&](int node, int action, int col) {
          q[col] = output(row, node, net_.node_q() + action) + value;
        });
      }
      if (float* const logits = row_of(heads.payload_policy, tile, row))
        for_each_index(net_.nodes, [&](int node) { logits[node] = payload_logit(row, node); });
      if (float* const q = row_of(heads.payload_q, tile, row))
        for_each_index(net_.nodes, [&](int node) { q[node] = output(row, node, net_.payload_q()); });
    });
    Block::sync();
  }

  /// Once for these weights, before any `backward`. The `forward` between them makes it visible.
  ACERLAB_LANES void begin_backward() const {
    transpose(net_.mix, net_.node.out, at_.mix_to_h);
    transpose(mix_of_g(), net_.global.out, at_.mix_to_g);
    transpose(net_.global_head, net_.global.out, at_.head_to_g);
    transpose(net_.node_head, net_.mix.out, at_.head_to_u);
    Block::for_each(1, [&](int /*row*/) { for_each_index(1, [&](int /*col*/) { *of(at_.one).data = 1; }); });
  }

  /// After `forward`: adds the tile's share to `gradient`. A cotangent takes the place of its activation as
  /// soon as the weights' gradient has read that.
  ACERLAB_LANES void backward(const RowTile& tile, const SharedBackward& op, float* gradient) const {
    const int items = tile.rows * net_.nodes;
    Block::for_each(tile.rows, [&](int row) { read_cotangents(tile, row, op); });
    Block::sync();
    add_gradient(net_.node_head, items, at_.u, at_.node_out, gradient);
    add_gradient(net_.global_head, tile.rows, at_.g, at_.global_out, gradient);
    Block::sync();
    Block::multiply(back(items, net_.mix.out, net_.node_head.out, at_.node_out, at_.head_to_u, at_.u, at_.u));
    Block::multiply(
        back(tile.rows, net_.global.out, net_.global_head.out, at_.global_out, at_.head_to_g, at_.dg, at_.g));
    Block::sync();
    Block::for_each(tile.rows, [&](int row) {
      for (const Chunk at : chunks(cols(net_.mix.out))) {
        Floats total = 0;
        for (int node = 0; node < net_.nodes; ++node) total += at.load(of_node(at_.u, row, node));
        at.store(of(at_.from_g).at(row), total);
      }
    });
    add_product(net_.node.out, net_.mix.out, items, in(at_.h).transposed(), at_.u,
                net_.mix.weights(gradient));
    Block::sync();
    add_gradient(mix_of_g(), tile.rows, at_.g, at_.from_g, gradient);
    Block::multiply(back(items, net_.node.out, net_.mix.out, at_.u, at_.mix_to_h, at_.h, at_.h));
    Product more = back(tile.rows, net_.global.out, net_.mix.out, at_.from_g, at_.mix_to_g, at_.dg, at_.g);
    more.start = in(at_.dg);
    Block::multiply(more);
    Block::sync();
    add_gradient(net_.node, items, at_.node_x, at_.h, gradient);
    add_gradient(net_.global, tile.rows, at_.global_x, at_.dg, gradient);
    Block::sync();
  }

 private:
  using Region = SharedWorkspace::Region;

  /// A row of a head's cotangent: dense, one cell, or zero.
  struct Cotangent {
    const float* dense;
    Cell cell{-1, 0};

    ACERLAB_LANES float operator()(int col) const {
      return dense != nullptr ? dense[col] : col == cell.index ? cell.value : 0;
    }
  };

  /// The padding of the weights is zero, and so is that of every product with them.
  ACERLAB_LANES static int cols(int width) { return round_up(width, 4); }
  ACERLAB_LANES Matrix<float> of(Region region) const { return {workspace_ + region.offset, region.stride}; }
  ACERLAB_LANES Matrix<const float> in(Region region) const { return of(region).read(); }
  ACERLAB_LANES float* of_node(Region region, int row, int node) const {
    return workspace_ + (region.offset + (row * net_.nodes + node) * region.stride);
  }
  /// Null where the head lacks the row or the channel.
  template <class T>
  ACERLAB_LANES static T* row_of(const View<T>& head, const RowTile& tile, int row) {
    return row < tile.rows_of(head) ? head.row(tile.learner, tile.first + row, tile.channel) : nullptr;
  }

  /// The rows of `mix` that g meets, with its biases.
  ACERLAB_LANES Layer mix_of_g() const {
    return {net_.global.out, net_.mix.out, net_.mix.offset + net_.node.out * net_.mix.stride()};
  }
  ACERLAB_LANES bool is_centred(int action) const { return (net_.centred >> action & 1U) != 0; }
  ACERLAB_LANES bool is_present(int row, int node) const { return *of_node(at_.node_x, row, node) != 0; }
  ACERLAB_LANES float output(int row, int node, int col) const {
    return is_present(row, node) ? of_node(at_.node_out, row, node)[col]
           : col < net_.node_q() ? SharedTopology::kAbsent
                                 : 0;
  }
  ACERLAB_LANES float payload_logit(int row, int node) const {
    if (!is_present(row, node)) return SharedTopology::kAbsent;
    return SharedTopology::kUsual * (2 * of_node(at_.node_x, row, node)[1] - 1) +
           SharedTopology::kDeparture * of_node(at_.node_out, row, node)[net_.payload_logit()];
  }
  /// Calls `body(node, action of the node, summary action)`.
  template <class Body>
  ACERLAB_LANES void for_each_node_action(Body body) const {
    for_each_index(net_.acting_nodes, [&](int node) {
      for (int action = 0; action < net_.node_actions; ++action)
        body(node, action, net_.global_actions + node * net_.node_actions + action);
    });
  }

  /// ½ − π_n.
  ACERLAB_LANES Floats off_centre(const Chunk& nodes, int row) const {
    return 0.5F - sigmoid(nodes.gather([&](int node) { return payload_logit(row, node); }));
  }
  ACERLAB_LANES float centre_of(int row) const {
    Floats total = 0;
    for (const Chunk at : chunks(net_.nodes))
      total += off_centre(at, row) * at.gather([&](int node) { return output(row, node, net_.payload_q()); });
    return sum(total);
  }

  /// Makes a sparse row dense. Its nodes' cells lie end to end, as in the observation.
  ACERLAB_LANES void spread(int row, const Cell* cells, int count) const {
    float* const global = of(at_.global_x).at(row);
    float* const nodes = of_node(at_.node_x, row, 0);
    for_each_index(net_.global_cells, [&](int i) { global[i] = 0; });
    for_each_index(net_.nodes * net_.node_cells, [&](int i) { nodes[i] = 0; });
    sync_lanes();
    for_each_index(count, [&, split = net_.global_cells](int i) {
      const auto [index, value] = cells[i];
      *(index < split ? global + index : nodes + (index - split)) = value;
    });
  }

  ACERLAB_LANES void apply(const Layer& layer, int rows, Region x, Region y, bool rectify) const {
    Block::multiply({rows, cols(layer.out), layer.in, in(x), layer.weights(weights_), of(y),
                     layer.biases(weights_), rectify});
  }

  /// The first `inputs` rows of a layer, as [out, in].
  ACERLAB_LANES void transpose(const Layer& layer, int inputs, Region to) const {
    Block::for_each(layer.out, [&](int out) {
      for_each_index(cols(inputs), [&](int i) {
        *of(to).at(out, i) = i < inputs ? *layer.weights(weights_).at(i, out) : 0;
      });
    });
  }

  /// Replaces the outputs of both heads by their cotangents.
  ACERLAB_LANES void read_cotangents(const RowTile& tile, int row, const SharedBackward& op) const {
    const Cotangent policy{row_of(op.heads.policy, tile, row)};
    const Cotangent payload_policy{row_of(op.heads.payload_policy, tile, row)};
    const Cotangent payload_q{row_of(op.heads.payload_q, tile, row)};
    Cotangent q{row_of(op.heads.q, tile, row)};
    if (const Cell* const cell = row_of(op.q_cells, tile, row)) q.cell = *cell;
    Floats all = 0;
    for (const Chunk at : chunks(q.dense != nullptr ? op.heads.q.cols : 0)) all += at.load(q.dense);
    const float value = q.dense != nullptr ? sum(all) : q.cell.value;
    if (op.heads.q.cols == 1) q = {};
    float centre = 0;
    for (int action = 0; action < net_.global_actions; ++action) centre += is_centred(action) ? q(action) : 0;

    float* const global = of(at_.global_out).at(row);
    for_each_index(net_.global_actions, [&](int action) {
      global[action] = policy(action);
      global[net_.global_q() + action] = q(action);
    });
    if (leads()) global[net_.value()] = value;
    for (const Chunk at : chunks(net_.nodes)) {
      at.scatter(centre != 0 ? centre * off_centre(at, row) : 0, [&](int node, float through_centre) {
        float* const out = of_node(at_.node_out, row, node);
        const bool present = is_present(row, node);
        const bool acts = present && node < net_.acting_nodes;
        const int first = net_.global_actions + node * net_.node_actions;
        for (int action = 0; action < net_.node_actions; ++action) {
          out[action] = acts ? policy(first + action) : 0;
          out[net_.node_q() + action] = acts ? q(first + action) : 0;
        }
        out[net_.payload_logit()] = present ? SharedTopology::kDeparture * payload_policy(node) : 0;
        out[net_.payload_q()] = present ? payload_q(node) + through_centre : 0;
      });
    }
  }

  /// dx = dy·weightsᵀ, where the ReLU that gave x was open.
  ACERLAB_LANES Product back(int rows, int inputs, int outputs, Region dy, Region weights, Region dx,
                             Region x) const {
    return {rows, cols(inputs), outputs, in(dy), in(weights), of(dx), {}, false, in(x)};
  }
  ACERLAB_LANES void add_product(int rows, int width, int depth, Matrix<const float> a, Region b,
                                 Matrix<float> total) const {
    Block::multiply({rows, cols(width), depth, a, in(b), total, total.read()});
  }
  ACERLAB_LANES void add_gradient(const Layer& layer, int rows, Region x, Region dy, float* gradient) const {
    add_product(layer.in, layer.out, rows, in(x).transposed(), dy, layer.weights(gradient));
    add_product(1, layer.out, rows, {in(at_.one).data, 0, 0}, dy, layer.biases(gradient));
  }

  const SharedTopology& net_;
  const SharedWorkspace& at_;
  float* workspace_;
  const float* weights_;
};

/// Calls `visit` with each tile of one slice of a learner's live rows.
template <class Visit>
ACERLAB_LANES void for_each_tile(const SharedPlan& plan, int slice, RowTile all, Visit visit) {
  const int rows = plan.workspace.rows;
  for (int first = slice * rows; first < all.rows; first += plan.slices * rows)
    visit(RowTile{all.learner, all.channel, first, std::min(rows, all.rows - first)});
}

ACERLAB_LANES_END
