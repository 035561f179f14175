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

/// Views into the flat weights: `weight` is [learners, in, out], and `bias` is [learners, 1, out]. An array
/// has only `bias`.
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
  bool operator==(const Parameters&) const = default;

  /// Appends a layer.
  Linear linear(std::string name, int in, int out);
  /// Appends an array of any shape. It is a layer with no inputs, whose biases are its entries.
  void array(std::string name, const std::vector<int>& sizes);
  const std::vector<std::string>& names() const { return names_; }

  const std::vector<kernels::Layer>& layers() const { return layers_; }
  /// Returns the length of the flat weights, including padding.
  int size() const;
  /// Returns the number of weights and biases.
  int count() const;

  struct Normal {
    double mean = 0, deviation = 0;
  };
  /// Returns [seeds, 1, size]: normally distributed weights and zero biases, identical on every device.
  Tensor initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const {
    return initial_by_layer(device, seeds, std::vector(layers_.size(), Normal{0, deviation}));
  }
  /// Does the same with one distribution for each layer or array.
  Tensor initial_by_layer(Device device, const std::vector<std::uint64_t>& seeds,
                          const std::vector<Normal>& each) const;

  /// Returns differentiable views of the layers in `flat`, [learners, 1, size], which may omit later layers.
  Weights unpack(const Tensor& flat) const;

  /// Stores one learner's layers in PyTorch's layout: <prefix><name>.weight [out, in] and <prefix><name>.bias
  /// [out]. An array is stored as <prefix><name>. `flat` may omit later layers.
  void store(std::span<const float> flat, const std::string& prefix, ArrayFile& file) const;
  /// Reads the layers that make up the first `size` flat weights. Throws InputError if an array is missing,
  /// has the wrong shape or is not finite.
  std::vector<float> load(const ArrayFile& file, const std::string& prefix, int size) const;

 private:
  void append(std::string name, int in, int out, ArrayFile::Sizes sizes);

  std::vector<ArrayFile::Sizes> bias_sizes_;
  std::vector<std::string> names_;
  std::vector<kernels::Layer> layers_;
};

}  // namespace acerlab
