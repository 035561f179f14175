// Implements the backward pass of engine/autodiff.h.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/autodiff_node.h"
#include "engine/graph/hash.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"

namespace acerlab {
namespace {

/// Throws if the seed depends on the target along a path that has no derivative.
void require_whole_paths(const Dependences& of_seed, const Tensor& target) {
  constexpr std::array kCauses{
      "",
      "an earlier gradient; take that one with create_graph (in C++, Gradient::kDifferentiable) to "
      "differentiate it, or give stop_gradient(gradient) to hold it constant",
      "values that were assigned to a tensor, and no gradient flows through an assignment; use the values "
      "themselves, or assign stop_gradient(values) to hold them constant",
      "a result that was overwritten in place; compute a new tensor in place of that write",
      "a result of a recorded step; take the gradient inside that step, or give stop_gradient(result)"};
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

void check_cotangent(const char* name, const Tensor& cotangent, const Layout& of) {
  const Check check("backward", of.device);
  const bool one_cell = cotangent.type() == DType::of<kernels::Cell>();
  one_cell ? check.holds<kernels::Cell>(name, cotangent) : check.holds(name, cotangent);
  const Shape shape = one_cell ? of.shape.with(kCols, 1) : of.shape.with(kChannels, cotangent.channels());
  if (cotangent.shape() != shape)
    check.fail(fmt::format("{} has shape {}, not {}", name, cotangent.shape().text(), shape.text()));
  if (!are_the_same_counts(cotangent.live(), of.live))
    check.fail(fmt::format("{} has other live counts than its tensor, of shape {}", name, of.shape.text()));
}

/// The sum of the cotangents that have reached one tensor. It is never changed in place, since several
/// tensors may share one cotangent.
class Total {
 public:
  bool is_empty() const { return !whole_ && pieces_.empty(); }

  void add(Piece term, const Layout& layout) {
    if (!term.window && (!whole_ || whole_.channels() == term.values.channels())) {
      whole_ = whole_ ? whole_ + term.values : term.values;
      return;
    }
    layout_ = layout;
    pieces_.push_back(std::move(term));
  }

  const Tensor& value() {
    if (pieces_.empty()) return whole_;
    if (whole_) pieces_.insert(pieces_.begin(), {{}, whole_});
    return whole_ = assemble(layout_, std::exchange(pieces_, {}));
  }

 private:
  Tensor whole_;
  std::vector<Piece> pieces_;
  Layout layout_;
};

/// One backward pass. It keeps its state outside the nodes, and frees each cotangent once it is used.
class Sweep {
 public:
  /// Finds the nodes that lie between the seeds and the targets.
  Sweep(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets, Gradient kind)
      : creates_graph_(kind == Gradient::kDifferentiable) {
    std::vector<std::shared_ptr<Node>> pending;
    pending.reserve(seeds.size() + targets.size());
    for (const Seed& seed : seeds) pending.push_back(seed.of.origin().node);
    for (const Tensor& target : targets) pending.push_back(target.origin().node);
    while (!pending.empty()) {
      const std::shared_ptr<Node> node = std::move(pending.back());
      pending.pop_back();
      if (node == nullptr || visits_.contains(node->order)) continue;
      visits_[node->order] = {node, std::vector<Total>(node->outputs), std::vector<bool>(node->outputs)};
      for (const Node::Input& input : node->inputs) pending.push_back(input.origin.node);
    }
    for (const Tensor& target : targets) visit(target.origin()).is_target[target.origin().output] = true;
    for (auto& [order, visit] : visits_)
      visit.reaches_target =
          std::ranges::any_of(visit.node->inputs, [this](const auto& in) { return wants(in.origin); });
  }

  bool wants(const Origin& origin) {
    return origin.node && (visit(origin).reaches_target || visit(origin).is_target[origin.output]);
  }
  Total& total(const Origin& origin) { return visit(origin).totals[origin.output]; }
  void add(const Origin& origin, const Layout& layout, Piece term) {
    if (!creates_graph_) term.values = stop_gradient(term.values);
    total(origin).add(std::move(term), layout);
  }

  /// Returns a hash of the ops that lead from the targets to the seeds. It tells apart targets that have
  /// equal values.
  std::uint64_t route(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets) {
    std::map<Moment, graph::Digest> routes;
    for (std::uint64_t number = 0; const Tensor& target : targets)
      routes[target.origin().node->order].add(number++);
    const auto add = [&](graph::Digest& digest, const Origin& from) {
      digest.add(wants(from) ? routes[from.node->order].value : 0);
    };
    for (const auto& [order, visit] : visits_) {
      for (const Node::Input& input : visit.node->inputs) add(routes[order], input.origin);
    }
    graph::Digest all;
    for (const Seed& seed : seeds) add(all, seed.of.origin());
    return all.value;
  }

  void run() {
    for (auto next = visits_.rbegin(); next != visits_.rend(); ++next) {
      Visit& visit = next->second;
      if (visit.reaches_target && !std::ranges::all_of(visit.totals, &Total::is_empty)) pull_back(visit);
    }
  }

 private:
  struct Visit {
    std::shared_ptr<Node> node;
    std::vector<Total> totals;  // one per output
    std::vector<bool> is_target;
    bool reaches_target = false;  // whether a target is among the node's ancestors
  };

  Visit& visit(const Origin& origin) { return visits_.at(origin.node->order); }

  void pull_back(Visit& visit) {
    const Node& node = *visit.node;
    const std::vector<Node::Input>& inputs = node.inputs;
    const Scope site(node.site);
    if (creates_graph_ && !node.rule.is_general)
      Check("backward", Device::cpu())
          .fail(fmt::format("{} has no second derivative; build it from general ops, or hold it constant "
                            "with stop_gradient",
                            node.rule.op));
    Pullback pull{.node = visit.node};
    for (std::size_t i = 0; Total & total : visit.totals) {
      pull.cotangents.push_back(total.value());
      if (!visit.is_target[i++]) total = {};
    }
    for (const Node::Input& input : inputs) pull.wanted.push_back(wants(input.origin));
    if (node.rule.window)
      return add(inputs.front().origin, inputs.front().layout, {node.rule.window, pull.cotangent()});

    const DerivativeScope scope({node.order, !creates_graph_, node.rule.is_general});
    std::vector<Tensor> shares = node.rule.derivative(pull);
    pull.cotangents.clear();
    if (shares.size() != inputs.size())
      Check("backward", Device::cpu())
          .fail(fmt::format("a derivative gave {} cotangents for {} inputs", shares.size(), inputs.size()));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!pull.wanted[i]) continue;
      check_cotangent("a derivative's cotangent", shares[i], inputs[i].layout);
      add(inputs[i].origin, inputs[i].layout, {{}, std::move(shares[i])});
    }
  }

  bool creates_graph_;
  std::map<Moment, Visit> visits_;  // keyed by Node::order
};

/// Returns the cotangent of each target, or an absent tensor if no seed depends on it.
std::vector<Tensor> cotangents_of(const std::vector<Tensor>& targets, const std::vector<Seed>& seeds,
                                  Sweep& sweep) {
  for (const auto& [of, given] : seeds) {
    if (!is_differentiable(of) || !sweep.wants(of.origin())) continue;
    // Copy a seed that was written in place, or it would be mistaken for an overwritten forward value.
    sweep.add(of.origin(), Layout::of(of), {{}, given.storage().written > 0 ? copy(given) : given});
  }
  sweep.run();
  std::vector<Tensor> found;
  for (const Tensor& target : targets) found.push_back(sweep.total(target.origin()).value());
  return found;
}

}  // namespace

std::vector<Tensor> backward(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets,
                             Gradient kind) {
  int channels = 1;
  Dependences paths;
  for (const auto& [of, cotangent] : seeds) {
    Check("backward", of).holds("a seed's tensor", of);
    check_cotangent("a seed's cotangent", cotangent, Layout::of(of));
    channels = std::max(channels, cotangent.channels());
    merge(paths, dependences_of(of));
  }
  if (kind == Gradient::kDifferentiable && channels > 1)
    Check("backward", Device::cpu())
        .fail(fmt::format("a differentiable gradient has 1 channel, not {}", channels));
  for (const Tensor& target : targets) {
    if (is_variable(target) || (in_graph(target) && target.origin().node->rule)) continue;
    Check("backward", target)
        .fail(fmt::format("a target of shape {} is a constant; compute from variable(it)",
                          target.shape().text()));
  }

  for (const Tensor& target : targets) require_whole_paths(paths, target);

  // If the target is the only variable, the hash needs no route, and so does not depend on the ops inside a
  // model.
  const bool is_plain = paths.size() == 1 && targets.size() == 1 &&
                        targets.front().origin().node->order == paths.front().variable;
  std::vector<Tensor> results;
  std::string name = "backward";
  {
    Sweep sweep(seeds, targets, kind);
    results = cotangents_of(targets, seeds, sweep);
    if (!is_plain && Recording::current() != nullptr) name += std::to_string(sweep.route(seeds, targets));
  }
  paths = cut_off(paths, Cut::kGradient, next_moment());
  std::vector<Tensor> given = targets;
  for (const auto& [of, cotangent] : seeds) given.insert(given.end(), {of, cotangent});
  for (auto target = targets.begin(); Tensor & result : results) {
    const Tensor& own = *target++;
    const Layout layout = Layout::of(own).with(kChannels, channels);
    if (!result || result.channels() < channels) {
      const Tensor found = std::exchange(result, layout.zeros());
      if (found) copy_into(slice(result, kChannels, 0, found.channels()), found);
    } else if (!result.is_sole_owner() || !result.is_contiguous()) {
      result = copy(result);
    }
    if (kind == Gradient::kConstant) {
      result = with_dependences(result, paths);
    } else if (dependences_of(result).empty()) {
      // The gradient of a linear function is constant, and its own gradient is zero.
      result = attach_general("gradient", result, {own}, [layout](const Pullback& pull, int) {
        return layout.with(kChannels, pull.cotangent().channels()).zeros();
      });
    }
  }
  label(name, given, results);
  return results;
}

std::vector<Tensor> gradients(const std::vector<Tensor>& losses, const std::vector<Tensor>& targets,
                              Gradient kind) {
  std::vector<Seed> seeds;
  for (const Tensor& loss : losses) {
    const Check check = Check("gradients", loss).holds("a loss", loss);
    if (const Shape wanted{loss.learners(), 1, 1}; loss.shape().with_rank(3) != wanted)
      check.fail(fmt::format("a loss has shape {}, not {}", loss.shape().text(), wanted.text()));
    const int channels = static_cast<int>(seeds.size()) + 1;
    std::vector<float> last_only(channels);
    last_only.back() = 1;
    const Tensor unit = Tensor::from_host(loss.device(), {channels, 1, 1, 1}, last_only);
    seeds.push_back({loss, repeat_to(unit, Layout::of(loss))});
  }
  return backward(seeds, targets, kind);
}

}  // namespace acerlab
