// A multilayer perceptron with fused kernels: a ReLU trunk over sparse inputs, and linear heads that share
// it. engine/tensor.h explains learners, channels and live rows, and engine/autodiff.h cotangents.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/parameters.h"

namespace acerlab {

/// Returns `head`, wrapped to accept a sparse cotangent (one kernels::Cell per row) as fused heads do.
Tensor with_sparse_cotangent(const Tensor& head);

/// The weight gradients that ACER's trust region needs (docs/acer.md).
struct TrustGradients {
  /// `gradients` has the channels of kernels::AcerChannel. If `products` is absent, `gradients` is used.
  static TrustGradients of(const Tensor& gradients, const Tensor& products);

  Tensor descent;     ///< gradient of the loss
  Tensor divergence;  ///< gradient of the KL divergence from the average policy
  /// Channels 1 and 2 have the same dot products with each other and themselves as the gradients of the
  /// policy objective and the divergence, but may be much shorter.
  Tensor products;
};

class Network {
 public:
  struct Head {
    std::string name;
    int width;
    bool narrow = false;  ///< whether the head runs only on the leading rows that `Inputs::narrow` counts
  };

  struct Inputs {
    SparseRows x;
    Tensor narrow;  ///< optional live row counts for the narrow heads; at most those of x
    /// [learners, 1, size]. The weights may stop after any head, in which case later heads do not run.
    Tensor weights;
    Tensor average;  ///< optional constant weights to run in the same launch; no longer than `weights`
  };

  struct Outputs {
    std::vector<Tensor> heads;  ///< differentiable in the weights
    std::vector<Tensor> average_heads;
  };

  /// The layers are named "trunk.0", "trunk.1" and so on, followed by the heads' names.
  Network(int inputs, const std::vector<int>& hidden, std::vector<Head> heads);

  const Parameters& parameters() const { return parameters_; }
  /// Returns the number of weights in the trunk and the first `heads` heads.
  int size_with(int heads) const;

  /// Runs one fused op forward and one backward. A head's cotangent may be sparse, with one Cell per row.
  /// Falls back to `composed` if there are more layers than kernels::Topology holds, or on a GPU if the
  /// tensor-core kernels do not support a wide layer.
  Outputs operator()(const Inputs& inputs) const { return forward(inputs).outputs; }
  /// Computes the same outputs from the general ops of engine/ops.h.
  Outputs composed(const Inputs& inputs) const;

  /// The forward values that the fused backward pass needs.
  struct Saved;
  struct Pass {
    Outputs outputs;
    std::shared_ptr<const Saved> saved;  ///< null if the pass was composed of general ops
  };
  Pass forward(const Inputs& inputs) const { return fused(inputs, {}); }
  /// Runs the backward pass for the trust region, given one cotangent per head.
  static TrustGradients trust_gradients(const Saved& saved, const std::vector<Tensor>& cotangents);

  /// Returns the heads for a dense input. An input with one learner is broadcast. One that has a gradient, or
  /// more than three axes, takes the general ops, which have derivatives of any order.
  std::vector<Tensor> on_dense(const Tensor& weights, const Tensor& x) const;

  /// Returns the layer description for the fused kernels, or nothing if there are too many layers.
  std::optional<kernels::Topology> topology(int heads) const;

 private:
  int depth() const { return static_cast<int>(trunk_.size()); }
  /// If `dense` is present, the CPU kernel reads it in place of the sparse `inputs.x`.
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
