// Policy and Q heads whose weights are shared by all nodes, the like-structured parts of an observation.
// kernels/shared_network.h defines the network, and engine/turns.h explains payloads.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/network.h"
#include "engine/turns.h"
#include "kernels/shared_network.h"

namespace acerlab {

class SharedNetwork {
 public:
  /// Selects the heads to compute. The weights' layout does not depend on the selection.
  struct Wanted {
    bool policy = true, q = true;
    bool value = false;  ///< whether to output a state value instead, as a `q` with one column
    /// Bit a is set if global action a takes a payload. If any is, payload heads have one column per node.
    std::uint64_t payloads = 0;
  };

  /// `average` comes from the averaged weights, and has only the heads that choose actions.
  struct Outputs {
    Heads heads, average;
  };

  /// The layers are named "global", "node", "mix", "global_head" and "node_head".
  SharedNetwork(const kernels::NodeShape& shape, int node_units, int global_units, const Wanted& wanted);

  const Parameters& parameters() const { return parameters_; }
  const kernels::SharedTopology& topology() const { return net_; }

  /// Runs one fused op forward and one backward. The cotangent of `q` may be one Cell per row. Weights and
  /// average must be full length. Falls back to `composed` if the network exceeds a GPU's shared memory.
  Outputs operator()(const Network::Inputs& inputs) const;
  /// Computes the same outputs from the general ops of engine/ops.h.
  Outputs composed(const Network::Inputs& inputs) const;

  /// Applies the layer of this name. For "memory", which follows "global", it may return its input.
  using Layers = std::function<Tensor(const std::string& name, const Tensor& x)>;
  /// Defines the network, for a dense x and any source of weights.
  Heads compose(const Tensor& x, const Layers& layers) const;

 private:
  void check(const Network::Inputs& inputs) const;

  Wanted wanted_;
  Parameters parameters_;
  kernels::SharedTopology net_;
};

}  // namespace acerlab
