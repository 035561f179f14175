#include "engine/nn/modules.h"

#include <cmath>

#include "engine/error.h"
#include "engine/views.h"

namespace acerlab::nn {
namespace {

/// Returns one of several equal parts of the columns.
Tensor part(const Tensor& x, int index, int size) {
  return slice(x, kCols, index * size, (index + 1) * size);
}

/// Returns logits from 0 towards log(longest). A unit whose gate keeps its state with the logit log(T)
/// forgets in about T turns.
Tensor logits_that_keep(Device device, int size, double longest) {
  if (!(longest >= 1 && longest <= 1e9))
    throw TensorError(fmt::format("`longest` is {}; give a number of turns from 1 to 1e9", longest));
  std::vector<float> logits;
  for (int unit = 0; unit < size; ++unit)
    logits.push_back(static_cast<float>(std::log(longest) * unit / size));
  return Tensor::from_host(device, {size}, logits);
}

void require_axes(const std::string& name, const Tensor& x, int rank, const char* axes) {
  if (x.shape().rank() != rank)
    throw TensorError(fmt::format("{}: it takes [learners, rows, {}], and was given {} axes", name, axes,
                                  x.shape().rank()));
}

Tensor for_each_head(const std::string& name, const Tensor& mask, int rows, int items) {
  const Shape& shape = mask.shape();
  const int own_rows = shape.rank() > 2 && shape[shape.axis(1)] == rows ? rows : 1;
  const auto queries = static_cast<int>(shape.elements() / own_rows / items);
  if (mask.cols() != items || (queries != 1 && queries != items))
    throw TensorError(fmt::format(
        "{}: a mask needs an entry for each of the {} items, or for each pair of them", name, items));
  return reshape(mask, Shape::of({1, own_rows, 1, queries, items}));
}

}  // namespace

Tensor Linear::operator()(const Tensor& x) const {
  return linear(name, x, outputs, deviation.value_or(1 / std::sqrt(x.cols())));
}

Tensor Embedding::operator()(const Tensor& indices) const {
  const Tensor table = parameter(name + ".weight", {count, size}, {0, 1});
  return look_up(table, to_integer(indices));
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  const Tensor centred = x - mean(x, kCols);
  const Tensor normal = centred * (1 / sqrt(mean(square(centred), kCols) + epsilon));
  const Tensor scaled = normal * parameter(name + ".weight", {x.cols()}, {1, 0});
  return scaled + parameter(name + ".bias", {x.cols()});
}

Tensor Convolution::operator()(const Tensor& x) const {
  const int axes = static_cast<int>(window.size());
  require_axes(name, x, axes + 3,
               axes == 2 ? "height, width, features" : "an axis for each of the window's, features");
  if (!padding.empty() && padding.size() != window.size())
    throw TensorError(
        fmt::format("{}: the window has {} sizes, and the padding {}", name, axes, padding.size()));
  Tensor padded = x;
  for (int i = 0; const int margin : padding) {
    const Axis axis = x.shape().axis(2 + i++);
    if (margin == 0) continue;
    const Tensor edge = Tensor::filled(x.device(), Shape::of({1}).with(axis, margin), 0.0F);
    padded = concat({edge, padded, edge}, axis);
  }
  return Linear{name, outputs}(unfold(padded, window, steps.empty() ? std::vector(axes, 1) : steps));
}

Tensor Attention::operator()(const Tensor& x, const Tensor& mask) const {
  require_axes(name, x, 4, "items, features");
  const int rows = x.shape()[x.shape().axis(1)], items = x.rows(), size = x.cols();
  if (heads < 1 || size % heads != 0)
    throw TensorError(fmt::format("{}: {} features do not divide among {} heads", name, size, heads));
  const Tensor all = Linear{name + ".inputs", 3 * size}(x);
  const auto by_head = [&](int index) {
    return permute(reshape(part(all, index, size), Shape::of({1, rows, items, heads, size / heads})),
                   {0, 1, 3, 2, 4});
  };
  const Tensor queries = by_head(0), keys = by_head(1), values = by_head(2);
  const Tensor scores = matmul(queries, transpose(keys)) * std::sqrt(1.0 * heads / size);
  const Tensor weights = softmax(scores, mask ? for_each_head(name, mask, rows, items) : mask);
  return Linear{name + ".output",
                size}(reshape(permute(matmul(weights, values), {0, 1, 3, 2, 4}), x.shape()));
}

Tensor Gru::operator()(const Tensor& x) const {
  require_axes(name, x, 3, "features");
  const Tensor before = state(name, size);
  Tensor of_input = Linear{name + ".input", 3 * size}(x);
  if (longest != 1) {
    const Tensor none = Tensor::filled(x.device(), {size}, 0.0F);
    of_input = of_input + concat({none, logits_that_keep(x.device(), size, longest), none});
  }
  Tensor after = gru_turn(of_input, Linear{name + ".state", 3 * size}(before), before);
  keep(before, after);
  return after;
}

Tensor MinGru::operator()(const Tensor& x) const {
  require_axes(name, x, 3, "features");
  const Tensor both = Linear{name, 2 * size}(x);
  const Tensor gate = sigmoid(part(both, 0, size) - logits_that_keep(x.device(), size, longest));
  const Tensor before = state(name, size);
  const Tensor kept = (1 - gate) * before;
  Tensor after = kept + gate * part(both, 1, size);
  keep(before, after);
  return after;
}

}  // namespace acerlab::nn
