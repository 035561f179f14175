// The shared network: one set of weights for every node of an observation, however many there are.
//
//   g   = relu(global·x)          from the cells x that belong to no node
//   h_n = relu(node·x_n)          from the cells of node n
//   u_n = relu(mix·[h_n, g])
//
// A head on g scores the global actions, and a head on u_n scores the actions of node n and the choice to
// state it in a payload. docs/shared-network.md gives the reasons.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/network.h"
#include "kernels/turn.h"

namespace acerlab::kernels {

/// An observation is its global cells, and then the cells of each node. A node's first cell is 0 if it is
/// absent, and its second is 1 if a payload would usually state it. The summary actions are the global ones,
/// and then those of each of the first `acting_nodes`.
struct NodeShape {
  int global_cells = 0, node_cells = 0, nodes = 0;
  int global_actions = 0, node_actions = 0, acting_nodes = 0;

  ACERLAB_HD int cells() const { return global_cells + nodes * node_cells; }
  ACERLAB_HD int summaries() const { return global_actions + acting_nodes * node_actions; }

  // The global head has a logit for each action, a Q for each, and a value that is added to every Q.
  ACERLAB_HD int global_q() const { return global_actions; }
  ACERLAB_HD int value() const { return 2 * global_actions; }
  // The node head has a logit for each action and for the payload, and then a Q for each of those.
  ACERLAB_HD int payload_logit() const { return node_actions; }
  ACERLAB_HD int node_q() const { return node_actions + 1; }
  ACERLAB_HD int payload_q() const { return 2 * node_actions + 1; }
};

struct SharedTopology : NodeShape {
  /// The logits of an absent node, whose Q outputs are 0. No draw ever states it.
  static constexpr float kAbsent = -30;
  /// The logit for stating a node is ±kUsual by its second cell, plus kDeparture times the head's output. So
  /// a new policy states what is usual, and leaves that only as fast as the critic can tell it to.
  static constexpr float kUsual = 3.5F, kDeparture = 0.1F;

  Layer global, node, mix, global_head, node_head;
  /// Bit a is set if global action a has a centred Q: Σ_n (½ − π_n)·Q_n is added to it, where π_n is the
  /// probability of stating node n and counts as a constant.
  std::uint64_t centred = 0;

  ACERLAB_HD int size() const { return node_head.offset + node_head.size(); }

  /// The multiply-adds of a forward pass over so many rows, which have so many cells that are not zero.
  double multiply_adds(double rows, double entries) const {
    const double of_node = node.out * (mix.out + node_head.out);
    return entries * node.out + rows * (global.out * (mix.out + global_head.out) + nodes * of_node);
  }
};

/// Where the activations of a tile of rows lie in a workspace. Those of the nodes have a row for each node of
/// each row.
struct SharedWorkspace {
  struct Region {
    int offset, stride;
  };

  /// With so many more floats, the rows that a warp reads at once start in different banks.
  static constexpr int kBankPadding = 4;

  SharedWorkspace() = default;
  /// `padding` is 0 or that.
  SharedWorkspace(const SharedTopology& net, int tile_rows, bool backward, int padding) : rows(tile_rows) {
    const auto take = [&](int count, int stride) {
      return Region{std::exchange(size, size + round_up(count * stride, Layer::kAlignment)), stride};
    };
    const auto padded = [&](int count, int cols) { return take(count, round_up(cols, 8) + padding); };
    global_x = take(rows, net.global_cells);
    node_x = take(rows * net.nodes, net.node_cells);
    g = padded(rows, net.global.out);
    h = padded(rows * net.nodes, net.node.out);
    from_g = padded(rows, net.mix.out);
    u = padded(rows * net.nodes, net.mix.out);
    global_out = padded(rows, net.global_head.out);
    node_out = padded(rows * net.nodes, net.node_head.out);
    if (!backward) return;
    dg = padded(rows, net.global.out);
    one = take(1, 1);
    mix_to_h = padded(net.mix.out, net.node.out);
    mix_to_g = padded(net.mix.out, net.global.out);
    head_to_g = padded(net.global_head.out, net.global.out);
    head_to_u = padded(net.node_head.out, net.mix.out);
  }

  int rows = 0;  ///< of a tile
  int size = 0;  ///< in floats
  Region global_x{}, node_x{}, g{}, h{}, u{}, global_out{}, node_out{};
  Region from_g{};  ///< the share of g, and the bias, in each u_n
  // For the backward pass: the cotangent of g, the number 1, and weights as [out, in].
  Region dg{}, one{}, mix_to_h{}, mix_to_g{}, head_to_g{}, head_to_u{};
};

/// How a pass shares out its rows.
struct SharedPlan {
  SharedWorkspace workspace;
  /// Of a learner's tiles, each with a gradient of its own. 0 if a GPU's shared memory is too small.
  int slices;

  static SharedPlan for_cpu(const SharedTopology& net, int rows, bool backward);
  ACERLAB_CUDA_LINKAGE static SharedPlan for_cuda(Stream stream, const SharedTopology& net, int channels,
                                                  int learners, int rows, bool backward);
};

/// Channel 0 runs `weights`, and channel 1, where a head has it, runs `average`. Any head may be absent, and
/// a `q` of one column gets the value alone. Nothing is kept for the backward pass.
struct SharedForward {
  ACERLAB_OP("shared_forward")
  SharedTopology net;
  SharedPlan plan;
  In<float> weights, average;  ///< [learners, 1, size]; the second is optional
  In<Cell> cells;              ///< [learners, rows, most cells in a row]
  In<int> counts;
  HeadViews<float> heads;
  Out<float> scratch;  ///< the CPU's workspace

  ACERLAB_HD int channels() const { return average ? 2 : 1; }

  Work work(auto& meter) const {
    const double entries = meter.sum(cells, counts);
    return {2 * channels() * net.multiply_adds(meter.rows(cells), entries),
            entries * sizeof(Cell) + meter.bytes(weights, average) + heads.bytes(meter)};
  }
};

/// Pulls each channel of the heads' cotangents back to the weights. It repeats the forward pass, which costs
/// less than keeping its activations.
struct SharedBackward {
  ACERLAB_OP("shared_backward")
  SharedTopology net;
  SharedPlan plan;
  In<float> weights;
  In<Cell> cells;
  In<int> counts;
  HeadViews<const float> heads;  ///< cotangents; absent heads, rows and channels are zeros
  In<Cell> q_cells;              ///< in place of `heads.q`: its only entry in each row of channel 0
  Out<float> gradient;           ///< [channels, learners, slices, size], padding included
  Out<float> scratch;

  Work work(auto& meter) const {
    const double entries = meter.sum(cells, counts);
    return {4 * gradient.channels * net.multiply_adds(meter.rows(cells), entries),
            entries * sizeof(Cell) + meter.bytes(weights, q_cells) + heads.bytes(meter) +
                meter.bytes(gradient) / gradient.rows};
  }
};

}  // namespace acerlab::kernels
