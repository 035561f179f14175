#include "engine/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/layout.h"
#include "engine/ops.h"

namespace acerlab {
namespace {

using kernels::Layer;

/// Returns the layers that make up the first `size` flat weights.
std::span<const Layer> leading(const char* op, std::span<const Layer> layers, std::size_t size) {
  const auto last = std::ranges::find(
      layers, size, [](const Layer& layer) { return static_cast<std::size_t>(layer.offset) + layer.size(); });
  if (last == layers.end()) {
    const int total = layers.empty() ? 0 : layers.back().offset + layers.back().size();
    throw TensorError(
        fmt::format("{}: {} weights do not end with a layer; the model has {}", op, size, total));
  }
  return {layers.begin(), last + 1};
}

/// Returns the flat index of the weight from `in` to `out`. The biases are stored as one extra input row.
std::size_t position(const Layer& layer, int in, int out) { return layer.offset + in * layer.stride() + out; }

/// Returns the window of flat weights that holds `count` of a layer's rows. The last row is its biases.
Window rows_of(const Layer& layer, int first, int count) {
  return [=](const Tensor& flat) {
    Strides strides = flat.strides();
    strides[kRows] = layer.stride() * strides[kCols];
    return flat.strided(flat.shape().with(kRows, count).with(kCols, layer.out), strides,
                        static_cast<std::int64_t>(position(layer, first, 0)) * strides[kCols]);
  };
}

}  // namespace

// Uses the Box-Muller transform.
double normal(kernels::Random& random) {
  const double radius = std::sqrt(-2 * std::log(1.0 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

Tensor Linear::operator()(const Weights& weights, const Tensor& x) const {
  if (static_cast<std::size_t>(index_) >= weights.size())
    throw TensorError(
        fmt::format("linear: it is layer {}, but the weights have {}", index_ + 1, weights.size()));
  return matmul(x, weights[index_].weight) + weights[index_].bias;
}

Linear Parameters::linear(std::string name, int in, int out) {
  if (in < 1 || out < 1)
    throw InputError("layer {} has {} inputs and {} outputs; give it at least 1 of each", name, in, out);
  append(std::move(name), in, out, {out});
  return Linear(static_cast<int>(layers_.size()) - 1);
}

void Parameters::array(std::string name, const std::vector<int>& sizes) {
  const double entries = std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
  append(std::move(name), 0, static_cast<int>(std::min<double>(entries, INT_MAX)),
         {sizes.begin(), sizes.end()});
}

void Parameters::append(std::string name, int in, int out, ArrayFile::Sizes sizes) {
  // Half the range of an int, so that kernels can round a size up without overflow.
  constexpr int kMostWeights = INT_MAX / 2;
  const Layer layer{in, out, size()};
  if (out > kMostWeights || layer.offset + (in + std::int64_t{1}) * layer.stride() > kMostWeights)
    throw InputError("layer {}, of {} by {}, takes the network past {} weights; use smaller layers", name, in,
                     out, kMostWeights);
  names_.push_back(std::move(name));
  layers_.push_back(layer);
  bias_sizes_.push_back(std::move(sizes));
}

int Parameters::size() const { return layers_.empty() ? 0 : layers_.back().offset + layers_.back().size(); }

int Parameters::count() const {
  return static_cast<int>(
      std::transform_reduce(layers_.begin(), layers_.end(), 0.0, std::plus(), std::mem_fn(&Layer::count)));
}

Tensor Parameters::initial_by_layer(Device device, const std::vector<std::uint64_t>& seeds,
                                    const std::vector<Normal>& each) const {
  const Shape shape{static_cast<int>(seeds.size()), 1, size()};
  std::vector<float> values(shape.elements());
  for (std::size_t learner = 0; learner < seeds.size(); ++learner) {
    float* flat = &values[learner * size()];
    for (std::uint32_t item = 0; const Layer& layer : layers_) {
      const Normal& from = each.at(item);
      kernels::Random random(seeds[learner], kernels::Purpose::kWeights, item++);
      for (int in = 0; in < std::max(layer.in, 1); ++in)
        std::generate_n(flat + position(layer, in, 0), layer.out,
                        [&] { return from.mean + from.deviation * normal(random); });
    }
  }
  return Tensor::from_host(device, shape, values);
}

Weights Parameters::unpack(const Tensor& flat) const {
  Check("unpack", flat).is("the flat weight", flat, flat.shape().with(kRows, 1));
  Weights weights;
  for (const Layer& layer : leading("unpack", layers_, flat.cols()))
    weights.push_back({layer.in > 0 ? attach_window(flat, rows_of(layer, 0, layer.in)) : Tensor(),
                       attach_window(flat, rows_of(layer, layer.in, 1))});
  return weights;
}

void Parameters::store(std::span<const float> flat, const std::string& prefix, ArrayFile& file) const {
  for (std::size_t i = 0; const Layer& layer : leading("store", layers_, flat.size())) {
    std::vector<float> weight;
    std::vector<float> bias;
    for (int out = 0; out < layer.out; ++out) {
      for (int in = 0; in < layer.in; ++in) weight.push_back(flat[position(layer, in, out)]);
      bias.push_back(flat[position(layer, layer.in, out)]);
    }
    const std::string name = prefix + names_[i];
    if (layer.in > 0) file.set(name + ".weight", {layer.out, layer.in}, weight);
    file.set(layer.in > 0 ? name + ".bias" : name, bias_sizes_[i++], bias);
  }
}

std::vector<float> Parameters::load(const ArrayFile& file, const std::string& prefix, int size) const {
  const auto finite = [&](const std::string& name, const ArrayFile::Sizes& sizes) {
    std::vector<float> values = file.get(name, sizes);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      file.fail("{} holds a number that is not finite; use an undamaged copy", name);
    return values;
  };
  std::vector<float> flat;
  for (std::size_t i = 0; const Layer& layer : leading("load", layers_, size)) {
    const std::string name = prefix + names_[i];
    const std::vector weight =
        layer.in > 0 ? finite(name + ".weight", {layer.out, layer.in}) : std::vector<float>();
    const std::vector bias = finite(layer.in > 0 ? name + ".bias" : name, bias_sizes_[i++]);
    flat.resize(layer.offset + layer.size());  // only now, since a damaged file may claim any size
    for (int out = 0; out < layer.out; ++out) {
      for (int in = 0; in < layer.in; ++in) flat[position(layer, in, out)] = weight[out * layer.in + in];
      flat[position(layer, layer.in, out)] = bias[out];
    }
  }
  return flat;
}

}  // namespace acerlab
