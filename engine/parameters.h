// Modules describe layers, and one flat tensor holds the weights of them all. An optimiser step or a dot
// product is then one launch, and an average or target network is just another tensor.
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

/// A standard normal draw. It is for the host, since a GPU's `log` and `cos` round differently.
double normal(kernels::Random& random);

/// A layer's share of the flat weights: [learners, in, out] and [learners, 1, out].
struct LayerWeights {
  Tensor weight, bias;
};
using Weights = std::vector<LayerWeights>;

/// y = x·weight + bias, from general ops.
class Linear {
 public:
  explicit Linear(int index) : index_(index) {}
  Tensor operator()(const Weights& weights, const Tensor& x) const;

 private:
  int index_;
};

/// The layout of a model's weights.
class Parameters {
 public:
  /// Appends a layer.
  Linear linear(std::string name, int in, int out);

  const std::vector<kernels::Layer>& layers() const { return layers_; }
  /// The length of the flat weights, padding included.
  int size() const;

  /// [seeds, 1, size]: normal weights and zero biases, the same on every device.
  Tensor initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const;

  /// Differentiable views of the layers in `flat`, [learners, 1, size]. It may end after any layer.
  Weights unpack(const Tensor& flat) const;

  /// Stores one learner's layers as PyTorch has them: PREFIXNAME.weight [out, in] and PREFIXNAME.bias [out].
  /// Here too `flat` may end after any layer.
  void store(std::span<const float> flat, const std::string& prefix, ArrayFile& file) const;
  /// The layers within the first `size` flat weights. Anything missing, misshapen or not finite is an
  /// InputError.
  std::vector<float> load(const ArrayFile& file, const std::string& prefix, int size) const;

 private:
  std::vector<std::string> names_;
  std::vector<kernels::Layer> layers_;
};

}  // namespace acerlab
