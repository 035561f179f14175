#include "engine/autodiff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/views.h"

namespace acerlab {

/// One op of the graph, or a leaf. Nodes are immutable, so a graph supports any number of backward passes.
struct Node {
  struct Input {
    Origin origin;
    Layout layout;
  };

  explicit Node(std::size_t output_count) : outputs(output_count) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  const Moment order = next_moment();  ///< creation time, later than that of every input
  const std::size_t outputs;
  std::vector<Input> inputs;
  Derivative derivative;
  Dependences dependences;
  Moment variable = 0;  ///< the `order` of the variable that this node is or views, or 0
};

// Frees the ancestors iteratively, since recursive destructors would overflow the stack on a deep graph.
Node::~Node() {
  derivative = nullptr;
  while (!inputs.empty()) {
    const std::shared_ptr<Node> parent = std::move(inputs.back().origin.node);
    inputs.pop_back();
    if (parent.use_count() != 1) continue;
    parent->derivative = nullptr;
    std::ranges::move(std::exchange(parent->inputs, {}), std::back_inserter(inputs));
  }
}

namespace {

bool in_graph(const Tensor& tensor) { return tensor.origin().node != nullptr; }

/// Returns whether `tensor` was overwritten after its op ran, so that its node no longer describes it.
bool is_stale(const Tensor& tensor) {
  return in_graph(tensor) && !is_variable(tensor) && tensor.storage().version() > tensor.origin().node->order;
}

bool is_differentiable(const Tensor& tensor) {
  return is_variable(tensor) || (in_graph(tensor) && tensor.origin().node->derivative && !is_stale(tensor));
}

/// Throws if the seed depends on the target along a path that has no derivative.
void require_whole_paths(const Dependences& of_seed, const Tensor& target) {
  constexpr std::array kCauses{
      "",
      "an earlier gradient, and there are no second derivatives; give stop_gradient(gradient) to hold it "
      "constant",
      "values that were assigned to a tensor, and no gradient flows through an assignment; use the values "
      "themselves, or assign stop_gradient(values) to hold them constant",
      "a result that was overwritten in place; compute a new tensor in place of that write",
      "a result of a recorded step; take the gradient inside that step, or give stop_gradient(result)",
      "a network's input, which no gradient reaches; give stop_gradient(x), or build the layers from matrix "
      "products"};
  for (const Dependence& own :
       is_variable(target) ? dependences_of(target) : target.origin().node->dependences) {
    if (own.cut != Cut::kNone) continue;
    for (const auto& [variable, version, cut, cut_at] : of_seed) {
      // A replay reads the variable anew, so its results never count as coming from an older version.
      const bool is_older = version != own.version && cut != Cut::kReplayed;
      if (cut == Cut::kNone || variable != own.variable || is_older || cut_at < target.origin().node->order)
        continue;
      Check("backward", target)
          .fail(fmt::format("the loss depends on a target through {}", kCauses.at(static_cast<int>(cut))));
    }
  }
}

/// Returns `tensor` with a node that lists the variables it depends on but has no derivative.
Tensor with_dependences(const Tensor& tensor, Dependences dependences) {
  const auto node = std::make_shared<Node>(1);
  node->dependences = std::move(dependences);
  return tensor.with_origin({node});
}

void check_one_channel(const char* op, const Tensor& tensor) {
  if (tensor.channels() == 1) return;
  Check(op, tensor).fail(fmt::format("a tensor in the graph has 1 channel, not {}", tensor.channels()));
}

void check_cotangent(const char* name, const Tensor& cotangent, const Layout& of) {
  const Check check("backward", of.device);
  const bool one_cell = cotangent.type() == DType::of<kernels::Cell>();
  one_cell ? check.holds<kernels::Cell>(name, cotangent) : check.holds(name, cotangent);
  const Shape shape = one_cell ? of.shape.with(kCols, 1) : of.shape.with(kChannels, cotangent.channels());
  if (cotangent.shape() != shape)
    check.fail(fmt::format("{} has shape {}, not {}", name, cotangent.shape().text(), shape.text()));
  if (!cotangent.live().aliases(of.live))
    check.fail(fmt::format("{} has other live counts than its tensor, of shape {}", name, of.shape.text()));
}

/// Returns a copy of `rest` whose leading channels are replaced by `head`.
Tensor join_channels(const Tensor& head, const Tensor& rest) {
  Tensor both = Layout::of(rest).empty();
  const auto tail = [&](const Tensor& x) { return slice(x, kChannels, head.channels(), rest.channels()); };
  copy_into(slice(both, kChannels, 0, head.channels()), head);
  copy_into(tail(both), tail(rest));
  return both;
}

/// Adds `term` to `total`, never in place, since several tensors may share one cotangent.
void accumulate(Tensor& total, Tensor term) {
  if (!total) {
    total = stop_gradient(term);
    return;
  }
  if (total.channels() < term.channels()) std::swap(total, term);
  const Tensor shared = slice(total, kChannels, 0, term.channels()) + term;
  total = term.channels() == total.channels() ? shared : join_channels(shared, total);
}

/// One backward pass. It keeps its state outside the nodes, and frees each cotangent once it is used.
class Sweep {
 public:
  /// Finds the nodes that lie between the seeds and the targets.
  Sweep(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets) {
    std::vector<const Node*> pending;
    pending.reserve(seeds.size() + targets.size());
    for (const Seed& seed : seeds) pending.push_back(seed.of.origin().node.get());
    for (const Tensor& target : targets) pending.push_back(target.origin().node.get());
    while (!pending.empty()) {
      const Node* node = pending.back();
      pending.pop_back();
      if (node == nullptr || visits_.contains(node->order)) continue;
      visits_[node->order] = {node, std::vector<Tensor>(node->outputs), std::vector<bool>(node->outputs)};
      for (const Node::Input& input : node->inputs) pending.push_back(input.origin.node.get());
    }
    for (const Tensor& target : targets) visit(target.origin()).is_target[target.origin().output] = true;
    for (auto& [order, visit] : visits_)
      visit.reaches_target =
          std::ranges::any_of(visit.node->inputs, [this](const auto& in) { return wants(in.origin); });
  }

  bool wants(const Origin& origin) {
    return origin.node && (visit(origin).reaches_target || visit(origin).is_target[origin.output]);
  }
  Tensor& cotangent(const Origin& origin) { return visit(origin).cotangents[origin.output]; }

  void run() {
    for (auto next = visits_.rbegin(); next != visits_.rend(); ++next) {
      Visit& visit = next->second;
      if (visit.reaches_target && std::ranges::any_of(visit.cotangents, &Tensor::operator bool))
        pull_back(visit);
    }
  }

 private:
  struct Visit {
    const Node* node = nullptr;
    std::vector<Tensor> cotangents;  // one per output
    std::vector<bool> is_target;
    bool reaches_target = false;  // whether a target is among the node's ancestors
  };

  Visit& visit(const Origin& origin) { return visits_.at(origin.node->order); }

  void pull_back(Visit& visit) {
    const std::vector<Node::Input>& inputs = visit.node->inputs;
    Pullback pull;
    for (std::size_t i = 0; Tensor & cotangent : visit.cotangents)
      pull.cotangents.push_back(visit.is_target[i++] ? cotangent : std::exchange(cotangent, {}));
    for (const Node::Input& input : inputs) pull.wanted.push_back(wants(input.origin));

    const DerivativeScope scope(visit.node->order);
    std::vector<Tensor> shares = visit.node->derivative(pull);
    pull.cotangents.clear();
    if (shares.size() != inputs.size())
      Check("backward", Device::cpu())
          .fail(fmt::format("a derivative gave {} cotangents for {} inputs", shares.size(), inputs.size()));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!pull.wanted[i]) continue;
      check_cotangent("a derivative's cotangent", shares[i], inputs[i].layout);
      accumulate(cotangent(inputs[i].origin), std::move(shares[i]));
    }
  }

  std::map<Moment, Visit> visits_;  // keyed by Node::order
};

/// Returns the cotangent of each target, or an absent tensor if no seed depends on it.
std::vector<Tensor> sweep(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets) {
  Sweep sweep(seeds, targets);
  for (const auto& [of, given] : seeds) {
    if (!is_differentiable(of) || !sweep.wants(of.origin())) continue;
    // Copy a seed that was written in place, or it would be mistaken for an overwritten forward value.
    const Tensor cotangent = stop_gradient(given);
    accumulate(sweep.cotangent(of.origin()), cotangent.storage().written > 0 ? copy(cotangent) : cotangent);
  }
  sweep.run();
  std::vector<Tensor> found;
  for (const Tensor& target : targets) found.push_back(stop_gradient(sweep.cotangent(target.origin())));
  return found;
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

Tensor stop_gradient(const Tensor& tensor) { return tensor.with_origin({.is_stopped = true}); }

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

Tensor with_cut_path(const Tensor& output, const Tensor& input, Cut cut) {
  const Dependences paths = cut_off(dependences_of(input), cut, next_moment());
  if (paths.empty()) return output;
  return attach({output}, {output, with_dependences(input, paths)}, [](const Pullback& pull) {
    return std::vector{pull.cotangents[0], Tensor()};
  })[0];
}

std::vector<Tensor> backward(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets) {
  int channels = 1;
  Dependences paths;
  for (const auto& [of, cotangent] : seeds) {
    Check("backward", of).holds("a seed's tensor", of);
    check_cotangent("a seed's cotangent", cotangent, Layout::of(of));
    channels = std::max(channels, cotangent.channels());
    merge(paths, dependences_of(of));
  }
  for (const Tensor& target : targets) {
    if (is_variable(target) || (in_graph(target) && target.origin().node->derivative)) continue;
    Check("backward", target)
        .fail(fmt::format("a target of shape {} is a constant; compute from variable(it)",
                          target.shape().text()));
  }

  for (const Tensor& target : targets) require_whole_paths(paths, target);

  std::vector<Tensor> results = sweep(seeds, targets);
  paths = cut_off(paths, Cut::kGradient, next_moment());
  for (auto target = targets.begin(); Tensor & result : results) {
    const Layout layout = Layout::of(*target++).with(kChannels, channels);
    if (!result || result.channels() < channels) {
      const Tensor found = std::exchange(result, layout.zeros());
      if (found) copy_into(slice(result, kChannels, 0, found.channels()), found);
    } else if (!result.is_sole_owner() || !result.is_contiguous()) {
      result = copy(result);
    }
    result = with_dependences(result, paths);
  }
  return results;
}

std::vector<Tensor> gradients(const std::vector<Tensor>& losses, const std::vector<Tensor>& targets) {
  std::vector<Seed> seeds;
  for (const Tensor& loss : losses) {
    Check("gradients", loss).is("a loss", loss, {loss.learners(), 1, 1});
    const int channels = static_cast<int>(seeds.size()) + 1;
    std::vector<float> last_only(channels);
    last_only.back() = 1;
    const Tensor unit = Tensor::from_host(loss.device(), {channels, 1, 1, 1}, last_only);
    seeds.push_back({loss, repeat_to(unit, Layout::of(loss))});
  }
  return backward(seeds, targets);
}

std::vector<Tensor> attach(std::vector<Tensor> outputs, const std::vector<Tensor>& inputs,
                           Derivative derivative) {
  if (DerivativeScope::is_open()) return outputs;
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
  // Without a differentiable input, the node only carries `dependences` and keeps no memory alive.
  const bool has_derivative = std::ranges::any_of(inputs, is_differentiable);
  if (has_derivative) {
    for (const Tensor& input : inputs)
      node->inputs.push_back({is_differentiable(input) ? input.origin() : Origin(), Layout::of(input)});
    node->derivative = std::move(derivative);
  }
  if (is_view && is_variable(inputs.front())) node->variable = inputs.front().origin().node->variable;
  for (int i = 0; Tensor & output : outputs) {
    if (has_derivative) check_one_channel("attach", output);
    if (output) output = output.with_origin({node, i});
    ++i;
  }
  return outputs;
}

Tensor attach_unary(const Tensor& output, const Tensor& input,
                    std::function<Tensor(const Tensor&)> derivative) {
  return attach({output}, {input}, [derivative = std::move(derivative)](const Pullback& pull) {
    return std::vector{derivative(pull.cotangents[0])};
  })[0];
}

}  // namespace acerlab
