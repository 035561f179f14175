#include "kernels/network.h"

#include <algorithm>

#include "kernels/cpu/product.h"

namespace acerlab::kernels {
namespace {

/// A multiple of every register tile's rows, whose hidden values about fill L1 at the thesis' widths.
constexpr int kTileRows = 48;

template <class Visit>
void for_each_tile(int learner, int channel, int rows, Visit visit) {
  for (int first = 0; first < rows; first += kTileRows) {
    visit(RowTile{learner, channel, first, std::min(kTileRows, rows - first)});
  }
}

/// The dense layers' weights as [out, in], one after another, which is how the backward pass reads them.
struct Transposed {
  Transposed(const Topology& net, float* storage) {
    const auto place = [&](const Layer& layer) {
      const int stride = round_up(layer.in, Layer::kAlignment);
      const Matrix<float> matrix{storage != nullptr ? storage + size : nullptr, stride};
      size += layer.out * stride;
      return matrix;
    };
    for (int i = 1; i < net.depth; ++i) trunk[i] = place(net.trunk[i]);
    for (int i = 0; i < net.head_count; ++i) heads[i] = place(net.heads[i]);
  }

  std::array<Matrix<float>, Topology::kMaxDepth> trunk;
  std::array<Matrix<float>, Topology::kMaxHeads> heads;
  int size = 0;
};

/// Adds the column sums of `dy`.
void add_bias_gradient(const Layer& layer, int rows, Matrix<const float> dy, float* gradient) {
  static constexpr float kOne = 1;
  const Matrix<float> biases = layer.biases(gradient);
  cpu::multiply(Product{1, layer.out, rows, {&kOne, 0, 0}, dy, biases, biases.read()});
}

void add_gradient(const Layer& layer, int rows, Matrix<const float> x, Matrix<const float> dy,
                  float* gradient) {
  const Matrix<float> weights = layer.weights(gradient);
  cpu::multiply(Product{layer.in, layer.out, rows, x.transposed(), dy, weights, weights.read()});
  add_bias_gradient(layer, rows, dy, gradient);
}

void pull_back(const NetworkBackward& op, const RowTile& tile, const Transposed& transposed) {
  const Topology& net = op.net;
  const Matrix<const float> hidden = tile.of(op.hidden);
  const Matrix<float> inner = matrix(op.inner, 0);
  float* gradient = op.gradient.row(tile.learner, 0, tile.channel);

  cpu::multiply(op.clear_top(tile, inner));
  for (int i = 0; i < net.head_count; ++i) {
    const int rows = tile.rows_of(op.heads[i]);
    if (rows == 0) continue;
    cpu::multiply(op.through_head(tile, inner, i, transposed.heads[i].read()));
    add_gradient(net.heads[i], rows, net.top(hidden), tile.of(op.heads[i]), gradient);
  }
  for (int i = net.depth - 1; i > 0; --i) {
    cpu::multiply(op.through_trunk(tile, inner, i, transposed.trunk[i].read()));
    add_gradient(net.trunk[i], tile.rows, net.output(hidden, i - 1), net.output(inner, i).read(), gradient);
  }
  const Layer& first = net.trunk[0];
  cpu::add_transposed(tile.rows, first.out, {tile.of(op.cells), tile.of(op.counts)}, inner.read(),
                      first.weights(gradient));
  add_bias_gradient(first, tile.rows, inner.read(), gradient);
}

}  // namespace

void NetworkForward::on_cpu() const {
  for (int learner = 0; learner < hidden.learners; ++learner) {
    // The average goes first and keeps only one tile, so the caches end up with what the backward pass needs.
    for (int channel = hidden.channels - 1; channel >= 0; --channel) {
      for_each_tile(learner, channel, cells.live_rows(learner), [&](const RowTile& tile) {
        const Matrix<float> h = channel == 0 ? tile.of(hidden) : matrix(hidden, learner);
        cpu::multiply(first_layer(tile, h));
        for (int i = 1; i < net.depth; ++i) cpu::multiply(trunk_layer(tile, h, i));
        for (int i = 0; i < net.head_count; ++i) cpu::multiply(head(tile, h, i));
      });
    }
  }
}

NetworkBackward::Workspace NetworkBackward::cpu_workspace(const Topology& net) {
  return {1, 1, kTileRows, 1, 1, Transposed(net, nullptr).size};
}

void NetworkBackward::on_cpu() const {
  const Transposed transposed(net, scratch.data);
  for (int learner = 0; learner < gradient.learners; ++learner) {
    const auto transpose = [&](const Layer& layer, Matrix<float> to) {
      cpu::pack(layer.out, layer.in, layer.weights(weights.row(learner, 0)).transposed(), to);
    };
    for (int i = 1; i < net.depth; ++i) transpose(net.trunk[i], transposed.trunk[i]);
    for (int i = 0; i < net.head_count; ++i) transpose(net.heads[i], transposed.heads[i]);

    for (int channel = 0; channel < gradient.channels; ++channel) {
      std::fill_n(gradient.row(learner, 0, channel), gradient.cols, 0.0F);
      for_each_tile(learner, channel, cells.live_rows(learner),
                    [&](const RowTile& tile) { pull_back(*this, tile, transposed); });
    }
  }
}

}  // namespace acerlab::kernels
