// The module of kernels/shared_network.h: policy and Q heads whose weights every node shares.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/network.h"
#include "engine/turns.h"
#include "kernels/shared_network.h"

namespace acerlab {

class SharedNetwork {
 public:
  /// The heads to put out. The weights are the same whichever they are.
  struct Wanted {
    bool policy = true, q = true;
    bool value = false;  ///< in place of `q`, as a `q` of one column
    /// Bit a is set if global action a takes a payload. Then there are payload heads, with a column a node.
    std::uint64_t payloads = 0;
  };

  /// The average has the policy heads, or the Q heads where those stand alone.
  struct Outputs {
    Heads heads, average;
  };

  /// The layers are named "global", "node", "mix", "global_head" and "node_head".
  SharedNetwork(const kernels::NodeShape& shape, int node_units, int global_units, const Wanted& wanted);

  const Parameters& parameters() const { return parameters_; }
  const kernels::SharedTopology& topology() const { return net_; }

  /// One op forward and one backward, in which the cotangent of `q` may be one Cell a row. The weights and
  /// the average are whole. A network that a GPU's shared memory cannot hold goes to `composed`.
  Outputs operator()(const Network::Inputs& inputs) const;
  /// The same from general ops.
  Outputs composed(const Network::Inputs& inputs) const;

 private:
  void check(const Network::Inputs& inputs) const;
  Heads compose(const Tensor& x, const Tensor& narrow, const Tensor& flat, bool with_critic) const;

  Wanted wanted_;
  Parameters parameters_;
  Linear global_, node_, mix_, global_head_, node_head_;
  kernels::SharedTopology net_;
};

}  // namespace acerlab
