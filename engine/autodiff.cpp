#include "engine/autodiff.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/autodiff_node.h"
#include "engine/recording.h"
#include "engine/tracer.h"

namespace acerlab {

// Frees the ancestors iteratively, since recursive destructors would overflow the stack on a deep graph.
Node::~Node() {
  rule = {};
  while (!inputs.empty()) {
    const std::shared_ptr<Node> parent = std::move(inputs.back().origin.node);
    inputs.pop_back();
    if (parent.use_count() != 1) continue;
    parent->rule = {};
    std::ranges::move(std::exchange(parent->inputs, {}), std::back_inserter(inputs));
  }
}

namespace {

void check_one_channel(const char* op, const Tensor& tensor) {
  if (tensor.channels() == 1) return;
  Check(op, tensor).fail(fmt::format("a tensor in the graph has 1 channel, not {}", tensor.channels()));
}

/// A derivative holds the values that it needs, which would make them results of a recorded step and keep
/// them from being fused away. A replay overwrites them anyway, so the node forgets its derivative when the
/// step ends.
void forget_when_recorded(const std::shared_ptr<Node>& node) {
  Recording* const recording = Recording::current();
  if (recording == nullptr || node->variable > 0) return;
  recording->when_recorded([weak = std::weak_ptr(node)] {
    const std::shared_ptr<Node> own = weak.lock();
    if (!own) return;
    own->dependences = cut_off(own->dependences, Cut::kReplayed, next_moment());
    own->rule = {};
    own->inputs.clear();
  });
}

std::vector<Tensor> attach_rule(std::vector<Tensor> outputs, const std::vector<Tensor>& inputs,
                                Node::Rule rule) {
  if (DerivativeScope::current().hides_ops) return outputs;
  const bool is_view = inputs.size() == 1 && outputs.front().shares_storage(inputs.front());
  if (is_view) inputs.front().storage().is_shared = true;
  if (std::ranges::all_of(inputs, [](const Tensor& input) { return dependences_of(input).empty(); })) {
    if (is_view && inputs.front().origin().is_stopped)
      std::ranges::transform(outputs, outputs.begin(), stop_gradient);
    return outputs;
  }

  for (const Tensor& input : inputs) {
    if (input) input.notice_outside_writes();
  }
  const auto node = std::make_shared<Node>(outputs.size());
  for (const Tensor& input : inputs) merge(node->dependences, dependences_of(input));
  if (is_view && is_variable(inputs.front())) node->variable = inputs.front().origin().node->variable;
  // Without a differentiable input, the node only carries `dependences` and keeps no memory alive.
  if (std::ranges::any_of(inputs, is_differentiable)) {
    for (const Tensor& input : inputs)
      node->inputs.push_back({is_differentiable(input) ? input.origin() : Origin(), Layout::of(input)});
    node->rule = std::move(rule);
    node->site = CallSite::current();
    forget_when_recorded(node);
  }
  for (int i = 0; Tensor & output : outputs) {
    if (node->rule) check_one_channel("attach", output);
    if (output) output = output.with_origin({node, i});
    ++i;
  }
  return outputs;
}

}  // namespace

Tensor variable(const Tensor& tensor) {
  Check("variable", tensor).holds("the tensor", tensor);
  check_one_channel("variable", tensor);
  const auto node = std::make_shared<Node>(1);
  node->variable = node->order;
  tensor.storage().assigned.clear();
  return tensor.with_origin({node});
}

Tensor stop_gradient(const Tensor& tensor) {
  ACERLAB_TRACE("stop_gradient", {tensor});
  return tensor.with_origin({.is_stopped = true});
}

bool is_variable(const Tensor& tensor) { return in_graph(tensor) && tensor.origin().node->variable > 0; }

Dependences dependences_of(const Tensor& tensor) {
  if (!tensor || tensor.origin().is_stopped) return {};
  const Node* const node = tensor.origin().node.get();
  const Storage& storage = tensor.storage();
  if (node != nullptr && !is_variable(tensor) && !is_stale(tensor)) return node->dependences;
  Dependences all = storage.assigned;
  if (is_variable(tensor)) merge(all, {{node->variable, storage.version()}});
  if (is_stale(tensor)) {
    const Cut cut = storage.written > node->order ? Cut::kOverwritten : Cut::kReplayed;
    merge(all, cut_off(node->dependences, cut, storage.version()));
  }
  return all;
}

std::vector<Tensor> attach(std::vector<Tensor> outputs, const std::vector<Tensor>& inputs,
                           Derivative derivative, const char* op) {
  return attach_rule(std::move(outputs), inputs, {op, std::move(derivative)});
}

Tensor attach_unary(const Tensor& output, const Tensor& input,
                    std::function<Tensor(const Tensor&)> derivative, const char* op) {
  const auto of_input = [derivative = std::move(derivative)](const Pullback& pull) {
    return std::vector{derivative(pull.cotangent())};
  };
  return attach({output}, {input}, of_input, op)[0];
}

Tensor attach_general(const char* op, const Tensor& output, const std::vector<Tensor>& inputs,
                      std::function<Tensor(const Pullback&, int input)> derivative) {
  Derivative of_all = [derivative = std::move(derivative)](const Pullback& pull) {
    std::vector<Tensor> shares;
    for (int input = 0; const bool is_wanted : pull.wanted) {
      shares.push_back(is_wanted ? derivative(pull, input) : Tensor());
      ++input;
    }
    return shares;
  };
  return attach_rule({output}, inputs, {.op = op, .derivative = std::move(of_all), .is_general = true})[0];
}

Tensor attach_window(const Tensor& x, Window window) {
  const Tensor part = window(x).with_origin({});
  return attach_rule({part}, {x}, {.op = "slice", .window = std::move(window), .is_general = true})[0];
}

}  // namespace acerlab
