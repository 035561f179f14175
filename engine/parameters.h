// One flat tensor holds the weights of all layers, for each of several independent models (`learners`). An
// optimiser step or a dot product is then one launch, and a target network is just another tensor.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/safetensors.h"
#include "engine/tensor.h"
#include "kernels/network.h"
#include "kernels/random.h"

namespace acerlab {

/// Draws from the standard normal distribution. Host only, since a GPU's `log` and `cos` round differently.
double normal(kernels::Random& random);

/// Views into the flat weights: `weight` is [learners, in, out], and `bias` is [learners, 1, out].
struct LayerWeights {
  Tensor weight, bias;
};
using Weights = std::vector<LayerWeights>;

/// Computes x·weight + bias with the ops of engine/ops.h.
class Linear {
 public:
  explicit Linear(int index) : index_(index) {}
  Tensor operator()(const Weights& weights, const Tensor& x) const;

 private:
  int index_;
};

/// Describes where each layer lies in the flat weights.
class Parameters {
 public:
  /// Appends a layer.
  Linear linear(std::string name, int in, int out);

  const std::vector<kernels::Layer>& layers() const { return layers_; }
  /// Returns the length of the flat weights, including padding.
  int size() const;

  /// Returns [seeds, 1, size]: normally distributed weights and zero biases, identical on every device.
  Tensor initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const;

  /// Returns differentiable views of the layers in `flat`, [learners, 1, size], which may omit later layers.
  Weights unpack(const Tensor& flat) const;

  /// Stores one learner's layers in PyTorch's layout: <prefix><name>.weight [out, in] and <prefix><name>.bias
  /// [out]. `flat` may omit later layers.
  void store(std::span<const float> flat, const std::string& prefix, ArrayFile& file) const;
  /// Reads the layers that make up the first `size` flat weights. Throws InputError if an array is missing,
  /// has the wrong shape or is not finite.
  std::vector<float> load(const ArrayFile& file, const std::string& prefix, int size) const;

 private:
  std::vector<std::string> names_;
  std::vector<kernels::Layer> layers_;
};

}  // namespace acerlab
