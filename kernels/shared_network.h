// The shared network. An observation has several similar parts, called nodes, which all use the same weights:
//
//   g   = relu(global·x)          from the inputs x that belong to no node
//   h_n = relu(node·x_n)          from the inputs of node n
//   u_n = relu(mix·[h_n, g])
//
// A head on g scores the global actions. A head on u_n scores the actions of node n and the choice to include
// it in a payload (see turn.h). docs/shared-network.md gives the reasons, and view.h explains channels.
#pragma once

#include <cstdint>

#include "kernels/network.h"
#include "kernels/turn.h"

namespace acerlab::kernels {

/// An observation is the global inputs ("cells") followed by each node's. A node's first input is 0 if the
/// node is absent, and its second is 1 if a payload includes the node by default. The summary actions are the
/// global ones, followed by those of each of the first `acting_nodes` nodes.
struct NodeShape {
  int global_cells = 0, node_cells = 0, nodes = 0;
  int global_actions = 0, node_actions = 0, acting_nodes = 0;

  ACERLAB_HD int cells() const { return global_cells + nodes * node_cells; }
  ACERLAB_HD int summaries() const { return global_actions + acting_nodes * node_actions; }

  // The global head outputs a logit per action, then a Q per action, then a value that is added to every Q.
  ACERLAB_HD int global_q() const { return global_actions; }
  ACERLAB_HD int value() const { return 2 * global_actions; }
  // The node head outputs a logit per action and one for the payload, then a Q for each of those.
  ACERLAB_HD int payload_logit() const { return node_actions; }
  ACERLAB_HD int node_q() const { return node_actions + 1; }
  ACERLAB_HD int payload_q() const { return 2 * node_actions + 1; }
};

struct SharedTopology : NodeShape {
  /// The logit of every output of an absent node, low enough never to be sampled. Its Q outputs are 0.
  static constexpr float kAbsent = -30;
  /// A node's payload logit is ±kPriorLogit, by its second input, plus kPayloadLogitScale times the head's
  /// output. So a new policy picks the default payload, and departs from it no faster than the critic can
  /// learn.
  static constexpr float kPriorLogit = 3.5F, kPayloadLogitScale = 0.1F;

  Layer global, node, mix, global_head, node_head;
  /// Bit a is set if global action a has a centred Q: Σ_n (½ − π_n)·Q_n is added to it, where π_n is the
  /// probability that the payload includes node n. No gradient flows through π_n.
  std::uint64_t centred = 0;

  ACERLAB_HD int size() const { return node_head.offset + node_head.size(); }
  /// Returns the rows of `mix` that multiply g, with the biases. All nodes of an observation share this term.
  ACERLAB_HD Layer mix_of_g() const { return {global.out, mix.out, mix.offset + node.out * mix.stride()}; }
  /// Returns the rows of `mix` that multiply h_n. They have no biases.
  ACERLAB_HD Layer mix_of_h() const { return {node.out, mix.out, mix.offset}; }

  /// Returns the multiply-adds of a forward pass over `rows` observations with `entries` non-zeros in total.
  double multiply_adds(double rows, double entries) const {
    const double of_node = node.out * (mix.out + node_head.out);
    return entries * node.out + rows * (global.out * (mix.out + global_head.out) + nodes * of_node);
  }
};

/// The forward pass. Channel 0 uses `weights`. Channel 1, for heads that have it, uses the `average` weights.
/// Any head may be absent, and a `q` head with one column receives only the value output.
struct SharedForward {
  ACERLAB_OP("shared_forward")
  SharedTopology net;
  In<float> weights, average;  ///< [learners, 1, size]; `average` is optional
  In<Cell> cells;              ///< [learners, rows, capacity]: the non-zero inputs
  In<int> counts;
  HeadViews<float> heads;
  /// CPU only: the activations saved for the backward pass, as [learners, cpu_kept_lines, Layer::kAlignment].
  /// A GPU's backward pass recomputes them, so that they never leave shared memory.
  Out<float> kept;
  static int cpu_kept_lines(const SharedTopology& net, int rows);

  ACERLAB_HD int channels() const { return average ? 2 : 1; }

  Work work(auto& meter) const {
    const double entries = meter.sum(cells, counts);
    return {2 * channels() * net.multiply_adds(meter.rows(cells), entries),
            entries * sizeof(Cell) + meter.bytes(weights, average) + heads.bytes(meter)};
  }
};

/// The backward pass. Backpropagates each channel of the heads' loss gradients to a gradient of the weights.
struct SharedBackward {
  ACERLAB_OP("shared_backward")
  SharedTopology net;
  In<float> weights;
  In<Cell> cells;
  In<int> counts;
  HeadViews<const float> heads;  ///< loss gradients; absent heads, rows and channels are zeros
  In<Cell> q_cells;              ///< sparse alternative to `heads.q`: one entry per row, in channel 0
  Out<float> gradient;           ///< [channels, learners, slices, size], padding included
  // The next two buffers are for the CPU only, where `gradient` has a single slice.
  Out<float> kept;     ///< as the forward pass left it
  Out<float> scratch;  ///< [1, cpu_scratch_lines, Layer::kAlignment]
  static int cpu_scratch_lines(const SharedTopology& net, int rows);

  /// Returns the number of slices into which a GPU splits a learner's rows, each with its own gradient.
  /// Returns 0 if the network does not fit in shared memory; neither op can then run on that GPU.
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
