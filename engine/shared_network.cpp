#include "engine/shared_network.h"

#include <algorithm>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"

namespace acerlab {
namespace {

using kernels::SharedBackward;
using kernels::SharedForward;
using kernels::SharedTopology;

/// Returns how many partial gradients the backward kernel writes, or 0 if the fused ops cannot run.
int slices_for(const SharedTopology& net, const SparseRows& x, int channels) {
  const Device device = x.cells.device();
  if (!device.is_cuda()) return 1;
  return SharedBackward::cuda_slices(device.stream(), net, channels, x.cells.learners(), x.cells.rows());
}

/// Allocates scratch memory that only the CPU kernels need.
Tensor lines_on_cpu(Device device, int learners, int lines) {
  return device.is_cuda() ? Tensor() : Tensor::empty(device, {learners, lines, kernels::Layer::kAlignment});
}

/// `cotangents` holds the gradients for the policy, Q, payload policy and payload Q heads, in that order.
Tensor pull_back_shared(const SharedTopology& net, const SparseRows& x, const Tensor& weights,
                        const Tensor& kept, std::vector<Tensor> cotangents) {
  Tensor q_cells;
  if (cotangents[1].type() == DType::of<kernels::Cell>()) std::swap(q_cells, cotangents[1]);
  int channels = 1;
  for (Tensor& cotangent : cotangents) {
    if (cotangent && cotangent.strides()[kCols] != 1) cotangent = contiguous(cotangent);
    channels = std::max(channels, cotangent.channels());
  }
  const Device device = weights.device();
  const Tensor scratch = lines_on_cpu(device, 1, SharedBackward::cpu_scratch_lines(net, x.cells.rows()));
  const Tensor gradient =
      Tensor::empty(device, {channels, weights.learners(), slices_for(net, x, channels), weights.cols()});
  launch(device, SharedBackward{net, weights.in(), x.cells.in<kernels::Cell>(), x.counts.in<int>(),
                                Heads{cotangents[0], cotangents[1], cotangents[2], cotangents[3]}.in(),
                                q_cells.in<kernels::Cell>(), gradient.out(), kept.out(), scratch.out()});
  return sum_to(gradient, Layout::of(weights));
}

}  // namespace

SharedNetwork::SharedNetwork(const kernels::NodeShape& shape, int node_units, int global_units,
                             const Wanted& wanted)
    : wanted_(wanted) {
  parameters_.linear("global", shape.global_cells, global_units);
  parameters_.linear("node", shape.node_cells, node_units);
  parameters_.linear("mix", node_units + global_units, node_units);
  parameters_.linear("global_head", global_units, shape.value() + 1);
  parameters_.linear("node_head", node_units, shape.payload_q() + 1);
  const std::vector<kernels::Layer>& layers = parameters_.layers();
  net_ = {shape, layers[0], layers[1], layers[2], layers[3], layers[4]};
  if (wanted.policy && wanted.q) net_.centred = wanted.payloads;
}

void SharedNetwork::check(const Network::Inputs& inputs) const {
  const auto& [x, narrow, weights, average] = inputs;
  const int learners = weights.learners();
  const Check check("shared_network", weights);
  check.is("weights", weights, {learners, 1, net_.size()})
      .is("x", x, {learners, x.cells.rows(), net_.cells()});
  if (narrow) check.is<int>("narrow", narrow, {learners, 1, 1});
  if (average) check.is("average", average, weights.shape());
}

SharedNetwork::Outputs SharedNetwork::operator()(const Network::Inputs& inputs) const {
  check(inputs);
  const SparseRows& x = inputs.x;
  if (slices_for(net_, x, 1) == 0) {
    Outputs outputs = composed(inputs);
    if (outputs.heads.q) outputs.heads.q = with_sparse_cotangent(outputs.heads.q);
    return outputs;
  }

  const Tensor weights = stop_gradient(inputs.weights);
  const auto head = [&](bool wanted, bool acts, int cols, const Tensor& narrow) {
    const Shape shape{acts && inputs.average ? 2 : 1, weights.learners(), x.cells.rows(), cols};
    return wanted ? Tensor::aligned(weights.device(), shape).with_live(narrow ? narrow : x.cells.live())
                  : Tensor();
  };
  const auto [policy, q, value, payloads] = wanted_;
  const std::vector both{head(policy, true, net_.summaries(), {}),
                         head(q || value, !policy, value ? 1 : net_.summaries(), {}),
                         head(policy && payloads != 0, true, net_.nodes, inputs.narrow),
                         head(q && payloads != 0, !policy, net_.nodes, inputs.narrow)};
  const Tensor kept =
      lines_on_cpu(weights.device(), weights.learners(), SharedForward::cpu_kept_lines(net_, x.cells.rows()));
  launch(weights.device(), SharedForward{net_,
                                         weights.in(),
                                         inputs.average.in(),
                                         x.cells.in<kernels::Cell>(),
                                         x.counts.in<int>(),
                                         {both[0].out(), both[1].out(), both[2].out(), both[3].out()},
                                         kept.out()});

  std::vector<Tensor> own;
  std::vector<Tensor> average;
  for (const Tensor& each : both) {
    own.push_back(each ? slice(each, kChannels, 0, 1) : each);
    average.push_back(each.channels() == 2 ? slice(each, kChannels, 1, 2) : Tensor());
  }
  own = attach(
      own, {inputs.weights},
      [net = net_, x, weights, kept](const Pullback& pull) {
        return std::vector{pull_back_shared(net, x, weights, kept, pull.cotangents)};
      },
      "the fused shared network");
  return {{own[0], own[1], own[2], own[3]}, {average[0], average[1], average[2], average[3]}};
}

SharedNetwork::Outputs SharedNetwork::composed(const Network::Inputs& inputs) const {
  check(inputs);
  const Tensor x = to_dense(inputs.x);
  const auto with = [&](const Tensor& flat) {
    const Weights weights = parameters_.unpack(flat);
    const std::vector<std::string>& names = parameters_.names();
    Heads heads = compose(x, [&](const std::string& name, const Tensor& input) {
      const auto found = std::ranges::find(names, name);
      return found != names.end() ? Linear(static_cast<int>(found - names.begin()))(weights, input) : input;
    });
    for (Tensor* const head : {&heads.payload_policy, &heads.payload_q}) {
      if (*head && inputs.narrow) *head = narrow_rows(*head, inputs.narrow);
    }
    return heads;
  };
  Outputs outputs{with(inputs.weights), inputs.average ? with(stop_gradient(inputs.average)) : Heads()};
  if (wanted_.policy) outputs.average.q = outputs.average.payload_q = {};
  return outputs;
}

Heads SharedNetwork::compose(const Tensor& x, const Layers& layers) const {
  const auto cols = [](const Tensor& all, int first, int count) {
    return slice(all, kCols, first, first + count);
  };
  const auto by_node = [&](const Tensor& all, int nodes) {
    return reshape(all, Shape::of({x.learners(), x.rows(), nodes, all.cols() / nodes}));
  };
  const Tensor g = layers("memory", relu(layers("global", cols(x, 0, net_.global_cells))));
  const Tensor x_n = by_node(cols(x, net_.global_cells, net_.nodes * net_.node_cells), net_.nodes);
  const Tensor h = relu(layers("node", x_n));
  const Tensor mixed = relu(layers("mix", concat({h, by_node(g, 1)})));
  const Tensor global = layers("global_head", g), out = layers("node_head", mixed);

  // Joins the values of the first `nodes` nodes into one row.
  const Tensor is_absent = equal(cols(x_n, 0, 1), 0);
  const auto joined = [&](const Tensor& values, float if_absent, int nodes) {
    const Tensor own = where(slice(is_absent, kRows, 0, nodes), if_absent, slice(values, kRows, 0, nodes));
    return reshape(own, {x.learners(), x.rows(), nodes * values.cols()});
  };
  const auto with_nodes = [&](const Tensor& own, int first, float if_absent) {
    return net_.acting_nodes == 0
               ? own
               : concat({own, joined(cols(out, first, net_.node_actions), if_absent, net_.acting_nodes)});
  };
  const Tensor prior = SharedTopology::kPriorLogit * (2 * cols(x_n, 1, 1) - 1);
  const Tensor payload_policy =
      joined(prior + SharedTopology::kPayloadLogitScale * cols(out, net_.payload_logit(), 1),
             SharedTopology::kAbsent, net_.nodes);
  const Tensor payload_q = joined(cols(out, net_.payload_q(), 1), 0, net_.nodes);

  std::vector<float> centred;
  for (int action = 0; action < net_.global_actions; ++action) centred.push_back(net_.centred >> action & 1U);
  const Tensor centre = sum((0.5F - sigmoid(stop_gradient(payload_policy))) * payload_q, kCols);
  const Tensor value = cols(global, net_.value(), 1),
               own_q = cols(global, net_.global_q(), net_.global_actions);
  const Tensor q = with_nodes(own_q + centre * Tensor::from_host(x.device(), {net_.global_actions}, centred),
                              net_.node_q(), 0) +
                   value;

  const bool has_payloads = wanted_.payloads != 0;
  return {wanted_.policy ? with_nodes(cols(global, 0, net_.global_actions), 0, SharedTopology::kAbsent)
                         : Tensor(),
          wanted_.q       ? q
          : wanted_.value ? value
                          : Tensor(),
          wanted_.policy && has_payloads ? payload_policy : Tensor(),
          wanted_.q && has_payloads ? payload_q : Tensor()};
}

}  // namespace acerlab
