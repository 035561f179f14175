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
  /// The logit for stating a node is ±kPriorLogit by its second cell, plus kDeparture times the head's
  /// output. So a new policy states what is usual, and leaves that only as fast as the critic can tell it to.
  static constexpr float kPriorLogit = 3.5F, kDeparture = 0.1F;

  Layer global, node, mix, global_head, node_head;
  /// Bit a is set if global action a has a centred Q: Σ_n (½ − π_n)·Q_n is added to it, where π_n is the
  /// probability of stating node n and counts as a constant.
  std::uint64_t centred = 0;

  ACERLAB_HD int size() const { return node_head.offset + node_head.size(); }
  /// The rows of `mix` that g meets, with the layer's biases. They give a term that all nodes of a row share.
  ACERLAB_HD Layer mix_of_g() const { return {global.out, mix.out, mix.offset + node.out * mix.stride()}; }
  /// The rows that h_n meets. They have no biases.
  ACERLAB_HD Layer mix_of_h() const { return {node.out, mix.out, mix.offset}; }

  /// The multiply-adds of a forward pass over so many rows, which have so many cells that are not zero.
  double multiply_adds(double rows, double entries) const {
    const double of_node = node.out * (mix.out + node_head.out);
    return entries * node.out + rows * (global.out * (mix.out + global_head.out) + nodes * of_node);
  }
};

/// Channel 0 runs `weights`, and channel 1, where a head has it, runs `average`. Any head may be absent, and
/// a `q` of one column gets the value alone.
struct SharedForward {
  ACERLAB_OP("shared_forward")
  SharedTopology net;
  In<float> weights, average;  ///< [learners, 1, size]; the second is optional
  In<Cell> cells;              ///< [learners, rows, most cells in a row]
  In<int> counts;
  HeadViews<float> heads;
  /// Only on the CPU: [learners, cpu_kept_lines, Layer::kAlignment], the activations for the backward pass. A
  /// GPU's backward pass computes them again, so that they never leave shared memory.
  Out<float> kept;
  static int cpu_kept_lines(const SharedTopology& net, int rows);

  ACERLAB_HD int channels() const { return average ? 2 : 1; }

  Work work(auto& meter) const {
    const double entries = meter.sum(cells, counts);
    return {2 * channels() * net.multiply_adds(meter.rows(cells), entries),
            entries * sizeof(Cell) + meter.bytes(weights, average) + heads.bytes(meter)};
  }
};

/// Pulls each channel of the heads' cotangents back to the weights.
struct SharedBackward {
  ACERLAB_OP("shared_backward")
  SharedTopology net;
  In<float> weights;
  In<Cell> cells;
  In<int> counts;
  HeadViews<const float> heads;  ///< cotangents; absent heads, rows and channels are zeros
  In<Cell> q_cells;              ///< in place of `heads.q`: its only entry in each row of channel 0
  Out<float> gradient;           ///< [channels, learners, slices, size], padding included
  // Only on the CPU, where there is one slice.
  Out<float> kept;     ///< as the forward pass left it
  Out<float> scratch;  ///< [1, cpu_scratch_lines, Layer::kAlignment]
  static int cpu_scratch_lines(const SharedTopology& net, int rows);

  /// Into how many slices a GPU cuts a learner's rows, each with a gradient of its own. It is 0 if the
  /// network does not fit in the GPU's shared memory, and then neither op can run there.
  ACERLAB_CUDA_LINKAGE static int cuda_slices(Stream stream, const SharedTopology& net, int channels,
                                              int learners, int rows);

  Work work(auto& meter) const {
    const double entries = meter.sum(cells, counts);
    return {4 * gradient.channels * net.multiply_adds(meter.rows(cells), entries),
            entries * sizeof(Cell) + meter.bytes(weights, q_cells) + heads.bytes(meter) +
                meter.bytes(gradient) / gradient.rows};
  }
};

}  // namespace acerlab::kernels
