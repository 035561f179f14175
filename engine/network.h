// The fused module: a ReLU trunk over sparse inputs, and linear heads that share it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/parameters.h"

namespace acerlab {

/// The same head, which now takes one Cell a row for a cotangent too, as the fused ones do.
Tensor taking_cells(const Tensor& head);

/// The gradients that ACER's trust region needs, from cotangents with the channels of kernels::AcerChannel.
struct TrustGradients {
  /// Takes them from three channels of gradients, which are the `products` too if those are absent.
  static TrustGradients of(const Tensor& gradients, const Tensor& products);

  Tensor descent;     ///< of the loss
  Tensor divergence;  ///< of the KL divergence from the average policy
  /// Its channels 1 and 2 have the same dot products as the gradients of the objective and of the divergence.
  /// It may be much shorter than they are.
  Tensor products;
};

class Network {
 public:
  struct Head {
    std::string name;
    int width;
    bool narrow = false;  ///< whether it runs only on the rows that `Inputs::narrow` counts
  };

  struct Inputs {
    SparseRows x;
    Tensor narrow;  ///< live counts for the narrow heads, at most those of x; optional
    /// [learners, 1, size]. They may end after any head, and then the later heads do not run.
    Tensor weights;
    Tensor average;  ///< other weights to run in the same launch, as constants; optional, and no longer
  };

  struct Outputs {
    std::vector<Tensor> heads;  ///< differentiable in the weights
    std::vector<Tensor> average_heads;
  };

  /// The layers are named "trunk.0", "trunk.1" and so on, then as the heads are.
  Network(int inputs, const std::vector<int>& hidden, std::vector<Head> heads);

  const Parameters& parameters() const { return parameters_; }
  /// The length of the weights up to and including this many heads.
  int size_with(int heads) const;

  /// One op forward and one backward, in which a head's cotangent may be one Cell a row. What those do not
  /// suit goes to `composed`: more layers than a kernel's arguments describe, and on a GPU wide layers that
  /// the tensor cores do not take.
  Outputs operator()(const Inputs& inputs) const { return forward(inputs).outputs; }
  /// The same from general ops.
  Outputs composed(const Inputs& inputs) const;

  /// What the fused backward pass needs of the forward one.
  struct Saved;
  struct Pass {
    Outputs outputs;
    std::shared_ptr<const Saved> saved;  ///< null if the pass was composed of general ops
  };
  Pass forward(const Inputs& inputs) const { return fused(inputs, {}); }
  /// The backward pass for the trust region, from a cotangent for each head.
  static TrustGradients trust_gradients(const Saved& saved, const std::vector<Tensor>& cotangents);

  /// The heads for a dense input, which is a constant. If it has one learner, all share it.
  std::vector<Tensor> on_dense(const Tensor& weights, const Tensor& x) const;

  /// What the fused kernels take with this many heads; nothing if there are too many layers.
  std::optional<kernels::Topology> topology(int heads) const;

 private:
  int depth() const { return static_cast<int>(trunk_.size()); }
  /// `dense` is optional, and then stands for the cells of x on the CPU.
  Pass fused(const Inputs& inputs, const Tensor& dense) const;
  std::vector<Tensor> fused_on_dense(const Tensor& weights, const Tensor& x) const;
  std::vector<Tensor> layer_by_layer(const Tensor& flat, const Tensor& x, const Tensor& narrow) const;
  int heads_within(const Tensor& weights) const;
  void check(const Inputs& inputs) const;
  Tensor rows_of_head(const Inputs& inputs, int head) const;

  Parameters parameters_;
  std::vector<Head> heads_;
  std::vector<Linear> trunk_, head_layers_;
};

}  // namespace acerlab
