#include "kernels/network.h"

#include <algorithm>
#include <span>

#include "kernels/cpu/product.h"
#include "kernels/probe.h"

namespace acerlab::kernels {
namespace {

/// A multiple of every register tile's rows, whose hidden values about fill L1 at the thesis' widths.
constexpr int kTileRows = 48;

template <class Visit>
void for_each_tile(int learner, int channel, int rows, Visit visit) {
  for (int first = 0; first < rows; first += kTileRows)
    visit(RowTile{learner, channel, first, std::min(kTileRows, rows - first)});
}

/// A dense layer's share of the backward pass, with two [out, in] matrices of scratch memory.
class DenseBackward {
 public:
  DenseBackward() = default;
  DenseBackward(const Layer& layer, bool takes_cells, float* scratch)
      : layer_(layer),
        split_(takes_cells ? 0 : whole_vectors(layer)),
        back_{scratch, round_up(layer.in, Layer::kAlignment)},
        rest_(back_.from(layer.out)) {}
  static int scratch_size(const Layer& layer) {
    return 2 * layer.out * round_up(layer.in, Layer::kAlignment);
  }

  /// The weights as [out, in].
  Matrix<const float> back() const { return back_.read(); }
  void transpose(const float* weights) const {
    cpu::pack(layer_.out, layer_.in, layer_.weights(weights).transposed(), back_);
  }

  // A channel's gradient: begin, add each tile, finish.
  void begin() const { std::fill(rest_.data, rest_.at(layer_.out - split_), 0.0F); }
  void add(int rows, Matrix<const float> x, Matrix<const float> dy, float* gradient) const {
    const Probe probe("weight gradients");
    const Matrix<float> weights = layer_.weights(gradient);
    cpu::multiply(Product{layer_.in, split_, rows, x.transposed(), dy, weights, weights.read()});
    cpu::multiply(Product{layer_.out - split_, layer_.in, rows, dy.from(0, split_).transposed(), x, rest_,
                          rest_.read()});
    cpu::add_rows(rows, layer_.out, dy, layer_.biases(gradient).data);
  }
  void add(int rows, Matrix<const float> x, SparseMatrix dy, float* gradient) const {
    const Probe probe("weight gradients");
    cpu::add_transposed(rows, layer_.in, dy, x, rest_);
    for (int row = 0; row < rows; ++row)
      layer_.biases(gradient).data[dy.cells.at(row)->index] += dy.cells.at(row)->value;
  }
  void finish(float* gradient) const {
    cpu::pack(layer_.in, layer_.out - split_, rest_.read().transposed(),
              layer_.weights(gradient).from(0, split_));
  }

 private:
  /// A few outputs past the last whole vector would leave its lanes idle, as 50 does with 16.
  static int whole_vectors(const Layer& layer) {
    const int over = layer.out % Layer::kAlignment;
    return over <= Layer::kAlignment / 2 ? layer.out - over : layer.out;
  }

  Layer layer_;
  int split_ =
      0;  // the outputs from here on sum their gradient in `rest_`, with the vectors along the inputs
  Matrix<float> back_, rest_;
};

class Backward {
 public:
  explicit Backward(const NetworkBackward& op) : op_(op), net_(op.net) {
    float* scratch = op.scratch.data;
    for (int i = 0; i < net_.dense_count(); ++i) {
      dense_[i] = {net_.dense(i), op.takes_cells(i), scratch};
      scratch += DenseBackward::scratch_size(net_.dense(i));
    }
  }

  /// A channel at a time, so that its gradient stays in cache while the tiles pass.
  void run(int learner) const {
    const std::span dense(dense_.data(), net_.dense_count());
    for (const DenseBackward& layer : dense) layer.transpose(op_.weights.row(learner, 0));
    for (int channel = 0; channel < op_.gradient.channels; ++channel) {
      float* gradient = op_.gradient.row(learner, 0, channel);
      std::fill_n(gradient, op_.gradient.cols, 0.0F);
      const auto reached = [&](int i) { return channel == 0 || !op_.takes_cells(i); };
      for (int i = 0; i < net_.dense_count(); ++i) {
        if (reached(i)) dense[i].begin();
      }
      for_each_tile(learner, channel, op_.cells.live_rows(learner), [&](const RowTile& tile) {
        through_heads(tile, gradient);
        through_trunk(tile, gradient);
      });
      for (int i = 0; i < net_.dense_count(); ++i) {
        if (reached(i)) dense[i].finish(gradient);
      }
    }
  }

 private:
  void through_heads(const RowTile& tile, float* gradient) const {
    static constexpr int kOneCell = 1;
    const Matrix<const float> top = net_.top(tile.of(op_.hidden));
    const Matrix<float> d_top = net_.top(inner_);
    const int width = net_.heads[0].in;
    cpu::multiply(Product{tile.rows, width, 0, top, top, d_top});
    for (int i = 0; i < net_.head_count; ++i) {
      const DenseBackward& layer = dense_[net_.depth - 1 + i];
      if (const int rows = tile.rows_of(op_.heads[i]); rows > 0) {
        probed("input cotangents", [&] { cpu::multiply(op_.through_head(tile, inner_, i, layer.back())); });
        layer.add(rows, top, tile.of(op_.heads[i]), gradient);
      } else if (const int cell_rows = tile.rows_of(op_.head_cells[i]); cell_rows > 0) {
        const SparseMatrix dy{tile.of(op_.head_cells[i]), {&kOneCell, 0}};
        probed("input cotangents", [&] {
          cpu::multiply(SparseProduct{cell_rows, width, dy, layer.back(), d_top, d_top.read(), false, top});
        });
        layer.add(cell_rows, top, dy, gradient);
      }
    }
  }

  void through_trunk(const RowTile& tile, float* gradient) const {
    for (int i = net_.depth - 1; i > 0; --i) {
      const DenseBackward& layer = dense_[i - 1];
      probed("input cotangents", [&] { cpu::multiply(op_.through_trunk(tile, inner_, i, layer.back())); });
      layer.add(tile.rows, net_.output(tile.of(op_.hidden), i - 1), net_.output(inner_, i).read(), gradient);
    }
    const Probe probe("sparse gradient");
    const Layer& first = net_.trunk[0];
    cpu::add_transposed(tile.rows, first.out, {tile.of(op_.cells), tile.of(op_.counts)}, inner_.read(),
                        first.weights(gradient));
    cpu::add_rows(tile.rows, first.out, inner_.read(), first.biases(gradient).data);
  }

  const NetworkBackward& op_;
  const Topology& net_;
  Matrix<float> inner_ = matrix(op_.inner, 0);
  std::array<DenseBackward, Topology::kMaxDepth + Topology::kMaxHeads> dense_;
};

}  // namespace

void NetworkForward::on_cpu() const {
  for (int learner = 0; learner < hidden.learners; ++learner) {
    // The average goes first and keeps only one tile, so the caches end up with what the backward pass needs.
    for (int channel = hidden.channels - 1; channel >= 0; --channel) {
      for_each_tile(learner, channel, cells.live_rows(learner), [&](const RowTile& tile) {
        const Matrix<float> h = channel == 0 ? tile.of(hidden) : matrix(hidden, learner);
        probed("sparse layer", [&] { cpu::multiply(first_layer(tile, h)); });
        for (int i = 1; i < net.depth; ++i)
          probed("dense layers", [&] { cpu::multiply(trunk_layer(tile, h, i)); });
        const Probe probe("heads");
        for (int i = 0; i < net.head_count; ++i) cpu::multiply(head(tile, h, i));
      });
    }
  }
}

NetworkBackward::Workspace NetworkBackward::cpu_workspace(const Topology& net) {
  int scratch = 0;
  for (int i = 0; i < net.dense_count(); ++i) scratch += DenseBackward::scratch_size(net.dense(i));
  return {1, 1, kTileRows, 1, 1, scratch};
}

void NetworkBackward::on_cpu() const {
  const Backward backward(*this);
  for (int learner = 0; learner < gradient.learners; ++learner) backward.run(learner);
}

}  // namespace acerlab::kernels
