#include "rl/networks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/nn/modules.h"
#include "engine/views.h"
#include "rl/mismatch.h"

namespace acerlab::rl {
namespace {

Tensor remembered(const Tensor& x, const Architecture& architecture) {
  constexpr double kLongest = 256;
  return nn::Gru{nn::unused_name("memory"), architecture.memory_units, kLongest}(x);
}

Tensor with_memory(const Tensor& features, const Architecture& architecture) {
  return concat({features, remembered(features, architecture)});
}

/// Returns the features of the flat network. Its memory reads the first layer and adds to the second, if
/// there is one. Those three products are then a Stem (engine/nn/stem.h).
Tensor flat_features(const Tensor& observation, const Architecture& architecture) {
  const std::vector<int>& hidden = architecture.hidden;
  const bool has_memory = architecture.memory != MemoryKind::kNone;
  Tensor x = relu(nn::linear("trunk.0", observation, hidden.front(), {}));
  if (has_memory && hidden.size() == 1) return with_memory(x, architecture);
  for (std::size_t i = 1; i < hidden.size(); ++i) {
    const Tensor sums = nn::linear(fmt::format("trunk.{}", i), x, hidden[i], {});
    x = relu(has_memory && i == 1 ? sums + nn::linear("recall", remembered(x, architecture), hidden[i], {})
                                  : sums);
  }
  return x;
}

/// The shared network's memory adds to its global units, which every head reads.
nn::Outputs shared_heads(const Tensor& x, const Spaces& spaces, const Architecture& architecture) {
  const SharedNetwork network = shared_network(spaces, architecture);
  const Parameters& fused = network.parameters();
  const Heads heads = network.compose(x, [&](const std::string& name, const Tensor& input) {
    if (name == "memory") {
      if (architecture.memory == MemoryKind::kNone) return input;
      return input + nn::linear("recall", remembered(input, architecture), input.cols(), {});
    }
    const kernels::Layer& layer =
        fused.layers()[std::ranges::find(fused.names(), name) - fused.names().begin()];
    return nn::linear(name, input, layer.out,
                      name.ends_with("_head") ? std::nullopt : std::optional(std::sqrt(2.0 / layer.in)));
  });
  nn::Outputs named{{"policy", heads.policy},
                    {architecture.heads == HeadSet::kPolicyAndValue ? "value" : "q", heads.q},
                    {"payload_policy", heads.payload_policy},
                    {"payload_q", heads.payload_q}};
  std::erase_if(named, [](const auto& head) { return !head.second; });
  return named;
}

nn::Outputs module_outputs(const Tensor& x, const Spaces& spaces, const Architecture& architecture) {
  if (!architecture.module)
    throw InputError(
        "the network is a module, and none was given; give it as the setting network, from Python or C++");
  nn::Outputs outputs = architecture.module(x, spaces);
  const bool has_memory = architecture.memory != MemoryKind::kNone;
  if (!outputs.contains(kFeatures)) {
    if (has_memory)
      throw InputError(
          "memory is added to a module's features, and this one returns none; leave out --memory");
    return outputs;
  }
  Tensor& features = outputs.at(kFeatures);
  if (const Shape& shape = features.shape(); shape.rank() < 2 || shape[shape.axis(1)] != x.rows())
    throw InputError("the module's features do not have a row for each observation");
  features = reshape(features, {1, x.rows(), static_cast<int>(features.shape().elements() / x.rows())});
  if (has_memory)
    features =
        relu(nn::Linear{nn::unused_name("recall"), std::min(features.cols(), 4 * architecture.memory_units)}(
            with_memory(features, architecture)));
  return outputs;
}

nn::Outputs outputs_of(const Tensor& x, const Spaces& spaces, const Architecture& architecture) {
  if (architecture.network == NetworkKind::kShared) return shared_heads(x, spaces, architecture);
  if (architecture.network == NetworkKind::kFlat) return {{kFeatures, flat_features(x, architecture)}};
  return module_outputs(x, spaces, architecture);
}

}  // namespace

bool Architecture::operator==(const Architecture& other) const {
  const auto plain = [](const Architecture& one) {
    return std::tuple(one.hidden, one.payload_head, one.heads, one.network, one.memory, one.memory_units,
                      one.graph ? one.graph->text() : "");
  };
  return plain(*this) == plain(other);
}

kernels::PayloadSpace payload_space(const Spaces& spaces, PayloadHead head) {
  const int slots = static_cast<int>(spaces.payload_slots.size());
  if (slots > kernels::kMaxPayloadSlots)
    throw InputError("a payload has at most {} slots, not {}; use summary actions", kernels::kMaxPayloadSlots,
                     slots);
  if (head == PayloadHead::kJoint && slots > kernels::kMaxExactSlots)
    throw Mismatch(fmt::format("the joint head takes at most {} payloads, and {} slots make {}",
                               1 << kernels::kMaxExactSlots, slots, std::uint64_t{1} << slots),
                   Mismatch::Remedy::kSlotsHead, "use the slots head");
  return {slots, slots > 0 ? head : PayloadHead::kJoint, std::ranges::count(spaces.has_payload, true) > 0};
}

std::vector<Network::Head> heads_of(const Spaces& spaces, const Architecture& architecture) {
  const kernels::PayloadSpace space = payload_space(spaces, architecture.payload_head);
  const HeadSet set = architecture.heads;
  std::vector<Network::Head> heads;
  const auto over_actions = [&](const std::string& name) {
    heads.push_back({name, static_cast<int>(spaces.has_payload.size())});
    if (space.master) heads.push_back({"payload_" + name, space.head_width(), true});
  };
  if (set != HeadSet::kQ) over_actions("policy");
  if (set == HeadSet::kQ || set == HeadSet::kPolicyAndQ) over_actions("q");
  if (set == HeadSet::kPolicyAndValue) heads.push_back({"value", 1});
  return heads;
}

SharedNetwork shared_network(const Spaces& spaces, const Architecture& architecture) {
  const Nodes& nodes = spaces.nodes;
  const std::vector<int>& hidden = architecture.hidden;
  if (nodes.count == 0)
    throw Mismatch("the shared network needs an observation that is made of nodes", Mismatch::Remedy::kNodes,
                   "use the flat network");
  if (hidden.size() != 2)
    throw InputError(
        "the shared network has 2 widths, a node's and the global one, not {}; give such as 16,32",
        hidden.size());
  if (architecture.payload_head == PayloadHead::kJoint && !spaces.payload_slots.empty())
    throw Mismatch("the shared network has no joint head", Mismatch::Remedy::kSlotsHead,
                   "use the slots head");
  const auto size = [](const auto& list) { return static_cast<int>(list.size()); };
  const kernels::NodeShape shape{size(spaces.cells) - nodes.count * size(nodes.cells),
                                 size(nodes.cells),
                                 nodes.count,
                                 size(spaces.summary_actions) - nodes.acting * size(nodes.actions),
                                 size(nodes.actions),
                                 nodes.acting};
  constexpr int kMostGlobalActions = 64;
  const bool fits =
      shape.global_actions >= 1 && shape.global_actions <= kMostGlobalActions && shape.node_actions >= 1 &&
      shape.global_cells >= 1 && shape.node_cells >= 2 && nodes.acting >= 0 && nodes.acting <= nodes.count &&
      nodes.giving_up < shape.global_actions &&
      std::count(spaces.has_payload.begin() + shape.global_actions, spaces.has_payload.end(), true) == 0 &&
      (spaces.payload_slots.empty() || size(spaces.payload_slots) == nodes.count);
  if (!fits) throw InputError("the nodes do not fit the summary actions and the payload slots");

  const HeadSet set = architecture.heads;
  SharedNetwork::Wanted wanted{set != HeadSet::kQ, set == HeadSet::kQ || set == HeadSet::kPolicyAndQ,
                               set == HeadSet::kPolicyAndValue};
  for (int action = 0; action < shape.global_actions; ++action)
    wanted.payloads |= std::uint64_t{spaces.has_payload[action]} << action;
  return {shape, hidden[0], hidden[1], wanted};
}

std::shared_ptr<const nn::Model> graph_of(const Spaces& spaces, const Architecture& architecture) {
  const std::vector<Network::Head> heads = heads_of(spaces, architecture);
  const int inputs = static_cast<int>(spaces.cells.size());
  const auto with_heads = [&](const Tensor& x) {
    nn::Outputs outputs = outputs_of(x, spaces, architecture);
    const auto features = outputs.extract(kFeatures);
    for (const auto& [name, width, narrow] : heads) {
      if (features && !outputs.contains(name))
        outputs[name] = nn::linear(nn::unused_name(name), features.mapped(), width, {});
    }
    return outputs;
  };
  auto graph = architecture.graph ? architecture.graph
                                  : std::make_shared<const nn::Model>(nn::trace(inputs, with_heads));

  if (graph->inputs() != inputs)
    throw InputError("the network takes {} inputs, and the task has {}", graph->inputs(), inputs);
  const auto sizes = graph->head_sizes();
  for (const auto& [name, width, narrow] : heads) {
    if (!sizes.contains(name))
      throw InputError("the network has no head {:?}; return one of {} columns, or else {:?} to make it from",
                       name, width, kFeatures);
    if (sizes.at(name) != std::vector{width})
      throw InputError("each row of the head {:?} has the shape [{}]; give [{}]", name,
                       fmt::join(sizes.at(name), ", "), width);
  }
  return graph;
}

}  // namespace acerlab::rl
