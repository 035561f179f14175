#include "engine/autodiff.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <ranges>
#include <utility>

#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/views.h"

namespace acerlab {

/// One op of the graph, or a leaf. It never changes, so a graph can be swept any number of times.
struct Node {
  struct Input {
    Origin origin;
    Layout layout;
  };

  explicit Node(std::size_t output_count) : outputs(output_count) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  static inline std::atomic<std::uint64_t> made = 0;
  const std::uint64_t order = made++;  ///< greater than that of every input
  const std::size_t outputs;
  std::vector<Input> inputs;
  Derivative derivative;
};

// Strips each ancestor that would die with this node before it dies, since a chain of destructors would
// overflow the stack on a deep graph.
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

/// `head`, and then the further channels of `rest`.
Tensor join_channels(const Tensor& head, const Tensor& rest) {
  Tensor both = Layout::of(rest).empty();
  const auto tail = [&](const Tensor& x) { return slice(x, kChannels, head.channels(), rest.channels()); };
  copy_into(slice(both, kChannels, 0, head.channels()), head);
  copy_into(tail(both), tail(rest));
  return both;
}

/// Never in place, since one cotangent may have been handed to several tensors.
void accumulate(Tensor& total, Tensor term) {
  if (!total) {
    total = stop_gradient(term);
    return;
  }
  if (total.channels() < term.channels()) std::swap(total, term);
  const Tensor shared = slice(total, kChannels, 0, term.channels()) + term;
  total = term.channels() == total.channels() ? shared : join_channels(shared, total);
}

/// One backward pass. It keeps its own notes on the nodes, and lets go of a cotangent as soon as it is used.
class Sweep {
 public:
  static inline thread_local bool running = false;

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
      visit.leads_on =
          std::ranges::any_of(visit.node->inputs, [this](const auto& in) { return wants(in.origin); });
    was_running_ = std::exchange(running, true);
  }
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep() { running = was_running_; }

  bool wants(const Origin& origin) {
    return origin.node && (visit(origin).leads_on || visit(origin).is_target[origin.output]);
  }
  Tensor& cotangent(const Origin& origin) { return visit(origin).cotangents[origin.output]; }

  void run() {
    for (auto next = visits_.rbegin(); next != visits_.rend(); ++next) {
      Visit& visit = next->second;
      if (visit.leads_on && std::ranges::any_of(visit.cotangents, &Tensor::operator bool)) pull_back(visit);
    }
  }

 private:
  struct Visit {
    const Node* node = nullptr;
    std::vector<Tensor> cotangents;  // one an output, as is the next
    std::vector<bool> is_target;
    bool leads_on = false;  // whether some input is wanted
  };

  Visit& visit(const Origin& origin) { return visits_.at(origin.node->order); }

  void pull_back(Visit& visit) {
    const std::vector<Node::Input>& inputs = visit.node->inputs;
    Pullback pull;
    for (std::size_t i = 0; Tensor & cotangent : visit.cotangents)
      pull.cotangents.push_back(visit.is_target[i++] ? cotangent : std::exchange(cotangent, {}));
    for (const Node::Input& input : inputs) pull.wanted.push_back(wants(input.origin));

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

  std::map<std::uint64_t, Visit> visits_;  // by order
  bool was_running_ = false;
};

}  // namespace

Tensor variable(const Tensor& tensor) {
  Check("variable", tensor).holds("the tensor", tensor);
  check_one_channel("variable", tensor);
  return tensor.with_origin({std::make_shared<Node>(1)});
}

Tensor stop_gradient(const Tensor& tensor) { return tensor.with_origin({}); }

std::vector<Tensor> backward(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets) {
  int channels = 1;
  for (const auto& [of, cotangent] : seeds) {
    Check("backward", of).holds("a seed's tensor", of);
    check_cotangent("a seed's cotangent", cotangent, Layout::of(of));
    channels = std::max(channels, cotangent.channels());
  }
  for (const Tensor& target : targets) {
    if (in_graph(target)) continue;
    Check("backward", target)
        .fail(fmt::format("a target of shape {} is a constant; compute from variable(it)",
                          target.shape().text()));
  }

  Sweep sweep(seeds, targets);
  for (const auto& [of, cotangent] : seeds) {
    if (sweep.wants(of.origin())) accumulate(sweep.cotangent(of.origin()), cotangent);
  }
  sweep.run();

  std::vector<Tensor> results;
  for (const Tensor& target : targets) {
    const Tensor& found = sweep.cotangent(target.origin());
    const bool complete = found && found.channels() >= channels;
    results.push_back(complete ? found : Layout::of(target).with(kChannels, channels).zeros());
    if (found && !complete) copy_into(slice(results.back(), kChannels, 0, found.channels()), found);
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
  if (Sweep::running || std::ranges::none_of(inputs, in_graph)) return outputs;
  const auto node = std::make_shared<Node>(outputs.size());
  for (const Tensor& input : inputs) node->inputs.push_back({input.origin(), Layout::of(input)});
  node->derivative = std::move(derivative);
  for (int i = 0; Tensor & output : outputs) {
    check_one_channel("attach", output);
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
