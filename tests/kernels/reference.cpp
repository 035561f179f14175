#include "tests/kernels/reference.h"

#include <numeric>

namespace acerlab::test {
namespace {

int live_rows(const Tensor& tensor, int learner) {
  return tensor.live() ? tensor.live().to_host<int>()[learner] : tensor.rows();
}

}  // namespace

Rows rows_of(const Tensor& tensor, int learner, int channel) {
  if (!tensor || channel >= tensor.channels() || live_rows(tensor, learner) == 0) return {};
  const Strides& strides = tensor.strides();
  const std::vector<float> values = tensor
                                        .strided({live_rows(tensor, learner), tensor.cols()}, strides,
                                                 channel * strides[kChannels] + learner * strides[kLearners])
                                        .to_host();
  Rows rows;
  for (auto row = values.begin(); row != values.end(); row += tensor.cols()) {
    rows.emplace_back(row, row + tensor.cols());
  }
  return rows;
}

Row flat(const Rows& rows) {
  Row all;
  for (const Row& row : rows) all.insert(all.end(), row.begin(), row.end());
  return all;
}

Row flat(const Tensor& tensor, int learner, int channel) { return flat(rows_of(tensor, learner, channel)); }

Tensor as_floats(const Tensor& cotangent, int cols) {
  if (cotangent.type() != DType::of<kernels::Cell>()) return cotangent;
  std::vector<float> values(cotangent.shape().elements() * cols);
  for (int learner = 0; learner < cotangent.learners(); ++learner) {
    const auto cells = entries_of<kernels::Cell>(cotangent, learner);
    for (int row = 0, rows = live_rows(cotangent, learner); row < rows; ++row) {
      const bool inside = cells[row].index >= 0 && cells[row].index < cols;
      values[(learner * cotangent.rows() + row) * cols + (inside ? cells[row].index : 0)] =
          inside ? cells[row].value : NAN;
    }
  }
  return Tensor::from_host(cotangent.device(), cotangent.shape().with(kCols, cols), values)
      .with_live(cotangent.live());
}

Row plus(Row a, Rounded factor, const Row& b) {
  a.resize(std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < b.size(); ++i) a[i] = a[i] + factor * b[i];
  return a;
}

Rounded dot(const Row& a, const Row& b) {
  Sum total;
  for (std::size_t i = 0; i < a.size(); ++i) total += a[i] * b[i];
  return total;
}

namespace reference {
namespace {

using kernels::Layer;

/// The biases are the weights of one more input, which is 1.
Rounded input(const Layer& layer, const Row& x, int in) { return in < layer.in ? x[in] : 1; }
bool is_zero(Rounded x) { return x.value == 0 && x.variance == 0; }

Row rectified(Row x) {
  for (Rounded& value : x) value = relu(value);
  return x;
}

}  // namespace

Network::Network(const NetworkProblem& problem, int learner, double product_error)
    : product_error_(product_error) {
  const std::vector<Layer>& layers = problem.network.parameters().layers();
  const auto first_head = layers.end() - std::ssize(problem.cotangents);
  trunk_.assign(layers.begin(), first_head);
  heads_.assign(first_head, layers.end());
  for (const Tensor& cotangent : problem.cotangents) head_rows_.push_back(live_rows(cotangent, learner));

  const SparseRows& x = problem.inputs.x;
  const auto cells = entries_of<kernels::Cell>(x.cells, learner);
  const auto counts = entries_of<int>(x.counts, learner);
  inputs_.assign(live_rows(x.cells, learner), Row(x.cols));
  for (std::size_t row = 0; row < inputs_.size(); ++row) {
    for (const kernels::Cell cell : std::span(cells).subspan(row * x.cells.cols(), counts[row])) {
      inputs_[row][cell.index] = cell.value;
    }
  }
}

Rounded Network::times(Rounded a, Rounded b) const {
  const Rounded product = a * b;
  return {product.value, product.variance + squared(product_error_ * product.value)};
}

Row Network::linear(const Layer& layer, const Row& weights, const Row& x) const {
  std::vector<Sum> y(layer.out);
  for (int in = 0; in <= layer.in; ++in) {
    const Rounded value = input(layer, x, in);
    const Rounded* row = layer.weights(weights.data()).at(in);
    for (int out = 0; out < layer.out && !is_zero(value); ++out) y[out] += times(value, row[out]);
  }
  return {y.begin(), y.end()};
}

/// Adds to the layer's gradient, and to the cotangent of as many inputs as `dx` has.
void Network::pull_back(const Layer& layer, const Row& weights, const Row& x, const Row& dy,
                        std::vector<Sum>& gradient, std::vector<Sum>& dx) const {
  for (int in = 0; in <= layer.in; ++in) {
    const Rounded value = input(layer, x, in);
    const int row = layer.offset + in * layer.stride();
    for (int out = 0; out < layer.out && !is_zero(value); ++out) {
      gradient[row + out] += times(value, dy[out]);
      if (in < std::ssize(dx)) dx[in] += times(weights[row + out], dy[out]);
    }
  }
}

/// Each layer's outputs before the ReLU.
Rows Network::trunk(const Row& weights, const Row& x) const {
  Rows sums;
  for (const Layer& layer : trunk_)
    sums.push_back(linear(layer, weights, sums.empty() ? x : rectified(sums.back())));
  return sums;
}

std::vector<Rows> Network::forward(const Row& weights) const {
  std::vector<Rows> outputs(std::count_if(
      heads_.begin(), heads_.end(), [&](const Layer& head) { return head.offset < std::ssize(weights); }));
  for (std::size_t row = 0; row < inputs_.size() && !outputs.empty(); ++row) {
    const Row top = rectified(trunk(weights, inputs_[row]).back());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (row < head_rows_[i]) outputs[i].push_back(linear(heads_[i], weights, top));
    }
  }
  return outputs;
}

Row Network::backward(const Row& weights, const std::vector<Rows>& cotangents) const {
  std::vector<Sum> gradient(weights.size());
  for (std::size_t row = 0; row < inputs_.size(); ++row) {
    const Rows sums = trunk(weights, inputs_[row]);
    std::vector<Sum> above(sums.back().size());
    for (std::size_t i = 0; i < heads_.size(); ++i) {
      if (row >= cotangents[i].size()) continue;
      pull_back(heads_[i], weights, rectified(sums.back()), cotangents[i][row], gradient, above);
    }
    for (int i = static_cast<int>(trunk_.size()) - 1; i >= 0; --i) {
      Row dy(above.begin(), above.end());
      for (std::size_t unit = 0; unit < dy.size(); ++unit) dy[unit] = dy[unit] * relu_slope(sums[i][unit]);
      above.assign(i > 0 ? trunk_[i].in : 0, {});
      pull_back(trunk_[i], weights, i > 0 ? rectified(sums[i - 1]) : inputs_[row], dy, gradient, above);
    }
  }
  return {gradient.begin(), gradient.end()};
}

/// Qret_t = Q(a_t) + Σ_{u ≥ t} (Π_{t < i ≤ u} γ·c_i)·δ_u.
Row retrace(Trace trace, const RetraceProblem& problem, int learner) {
  const AcerScalars scalars = entries_of<AcerScalars>(problem.scalars, learner)[0];
  const auto turns = entries_of<Turn>(problem.batch.turns, learner);
  const Row value = flat(problem.inputs.value, learner);
  const Row q = flat(problem.inputs.q_taken, learner);
  const Row pi = flat(problem.inputs.pi_taken, learner);
  const Row ratio = flat(problem.inputs.ratio, learner);
  std::vector<int> order(value.size());
  std::iota(order.begin(), order.end(), 0);
  if (problem.batch.order) order = entries_of<int>(problem.batch.order, learner);
  const auto trace_at = [&](int row) -> Rounded {
    switch (trace) {
      case Trace::kRetrace: return scalars.trace_lambda * at_most(1, ratio[row]);
      case Trace::kImportance: return ratio[row];
      case Trace::kTreeBackup: return scalars.trace_lambda * pi[row];
      case Trace::kQLambda: break;
    }
    return scalars.trace_lambda;
  };

  Row targets(value.size());
  auto segments = entries_of<Segment>(problem.batch.segments, learner);
  segments.resize(live_rows(problem.batch.segments, learner));
  for (const auto [begin, end] : segments) {
    for (int t = begin; t < end; ++t) {
      Sum total;
      total += turns[order[t]].acted > 0 ? q[order[t]] : value[order[t]];
      Rounded weight = 1;
      for (int u = t; u < end && turns[order[u]].acted > 0; ++u) {
        if (u > t) weight = weight * scalars.discount * trace_at(order[u]);
        const Rounded next = u + 1 < end ? scalars.discount * value[order[u + 1]] : 0;
        total += weight * (Rounded(scalars.reward_scale) * turns[order[u]].reward + next - q[order[u]]);
      }
      targets[order[t]] = total;
    }
  }
  return targets;
}

Rounded trust_scale(const Row& g, const Row& k, double delta) {
  return dot(k, k).value > 1e-12 ? relu((dot(k, g) - delta) / dot(k, k)) : 0;
}

void Adam::step(const kernels::AdamScalars& scalars, const Row& gradient) {
  ++steps;
  const Rounded norm = sqrt(dot(gradient, gradient));
  const Rounded factor = scalars.max_norm > 0 && norm.value > scalars.max_norm ? scalars.max_norm / norm : 1;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Rounded clipped = factor * gradient[i];
    first[i] = scalars.beta1 * first[i] + (1 - scalars.beta1) * clipped;
    second[i] = scalars.beta2 * second[i] + (1 - scalars.beta2) * clipped * clipped;
    const Rounded mean = first[i] / (1 - std::pow(scalars.beta1, steps));
    const Rounded mean_square = second[i] / (1 - std::pow(scalars.beta2, steps));
    weights[i] = (1 - scalars.learning_rate * scalars.weight_decay) * weights[i] -
                 scalars.learning_rate * mean / (sqrt(mean_square) + scalars.epsilon);
  }
  for (std::size_t i = 0; i < average.size(); ++i) {
    average[i] = average[i] + (1 - scalars.average_decay) * (weights[i] - average[i]);
  }
}

}  // namespace reference
}  // namespace acerlab::test
