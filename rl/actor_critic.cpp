#include "rl/actor_critic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/recording.h"
#include "rl/mismatch.h"

namespace acerlab::rl {
namespace {

ActionSpace action_space(Device device, const Spaces& spaces, PayloadHead head) {
  const int slots = static_cast<int>(spaces.payload_slots.size());
  if (slots > kernels::kMaxPayloadSlots)
    throw InputError("a payload has at most {} slots, not {}; use summary actions", kernels::kMaxPayloadSlots,
                     slots);
  if (head == PayloadHead::kJoint && slots > kernels::kMaxExactSlots)
    throw Mismatch(fmt::format("the joint head takes at most {} payloads, and {} slots make {}",
                               1 << kernels::kMaxExactSlots, slots, std::uint64_t{1} << slots),
                   Mismatch::Remedy::kSlotsHead, "use the slots head");
  const std::vector<float> has_payload(spaces.has_payload.begin(), spaces.has_payload.end());
  return {{slots, slots > 0 ? head : PayloadHead::kJoint, std::ranges::count(has_payload, 1.0F) > 0},
          Tensor::from_host(device, {static_cast<int>(has_payload.size())}, has_payload)};
}

std::vector<Network::Head> heads_of(const ActionSpace& space, HeadSet set) {
  std::vector<Network::Head> heads;
  const auto over_actions = [&](const std::string& name) {
    heads.push_back({name, space.summaries()});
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

std::variant<Network, SharedNetwork> network_of(const Spaces& spaces, const Architecture& architecture,
                                                const std::vector<Network::Head>& heads) {
  if (architecture.network == NetworkKind::kShared) return shared_network(spaces, architecture);
  return Network(static_cast<int>(spaces.cells.size()), architecture.hidden, heads);
}

}  // namespace

int units_of(const ArrayFile& file, const std::string& weights) {
  const ArrayFile::Sizes& sizes = file.sizes(weights);
  if (sizes.size() != 2 || sizes[0] < 1 || sizes[1] < 1 || sizes[0] > std::numeric_limits<int>::max())
    file.fail("{} must be a matrix with at least one entry", weights);
  return static_cast<int>(sizes[0]);
}

ActorCritic::ActorCritic(Device device, const Spaces& spaces, const Architecture& architecture,
                         bool visits_payloads)
    : space_(action_space(device, spaces, architecture.payload_head)),
      head_set_(architecture.heads),
      heads_(heads_of(space_, head_set_)),
      network_(network_of(spaces, architecture, heads_)),
      giving_up_(spaces.nodes.giving_up) {
  if (shared() && !visits_payloads && space_.all_slots() >= kernels::kPayloadSamples)
    space_.samples = kernels::kPayloadSamples;
  for (int summary = 0; summary < space_.summaries(); ++summary) {
    if (spaces.has_payload[summary]) informs_.push_back(summary);
  }
}

ActorCritic ActorCritic::copied_to(Device device) const {
  ActorCritic copy = *this;
  copy.space_.has_payload = space_.has_payload.copied_to(device);
  return copy;
}

std::vector<int> ActorCritic::hidden_sizes(const ArrayFile& file, const std::string& prefix) {
  std::vector<int> hidden;
  const auto next = [&] { return fmt::format("{}trunk.{}.weight", prefix, hidden.size()); };
  while (hidden.empty() || file.has(next())) hidden.push_back(units_of(file, next()));
  return hidden;
}

// A shared network's hidden layers use He initialisation (He et al. 2015). While a policy still fails, giving
// up at once is the cheapest failure, so that action starts with a very low bias. Adam normalises the
// gradient's size, so the action's probability must be below Adam's epsilon to stay low.
Tensor ActorCritic::initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const {
  constexpr float kGivingUp = -24;
  if (!shared()) return parameters().initial(device, seeds, deviation);
  const kernels::SharedTopology& net = shared()->topology();
  std::vector<float> all = parameters().initial(Device::cpu(), seeds, 1).to_host();
  for (float* flat = all.data(); flat != all.data() + all.size(); flat += net.size()) {
    for (const kernels::Layer& layer : parameters().layers()) {
      const bool is_head = layer.offset >= net.global_head.offset;
      const float scale = is_head ? deviation : std::sqrt(2 / static_cast<float>(layer.in));
      for (float& weight : std::span(flat + layer.offset, layer.size())) weight *= scale;
    }
    if (giving_up_ >= 0) *net.global_head.biases(flat).at(0, giving_up_) = kGivingUp;
  }
  return Tensor::from_host(device, {static_cast<int>(seeds.size()), 1, net.size()}, all);
}

Tensor ActorCritic::actor_part(const Tensor& flat) const {
  return flat.strided(flat.shape().with(kCols, std::min(actor_size(), flat.cols())), flat.strides());
}

ActorCritic::Pass ActorCritic::forward(const Network::Inputs& inputs) const {
  Pass pass;
  if (shared() != nullptr) {
    pass.outputs = name((*shared())(inputs));
  } else {
    const auto [outputs, saved] = network().forward(inputs);
    pass = {name(outputs), saved};
  }
  const auto& [now, average] = pass.outputs;
  label("heads", {inputs.weights, inputs.average, inputs.x.cells, inputs.narrow},
        {now.policy, now.q, now.payload_policy, now.payload_q, average.policy, average.q,
         average.payload_policy, average.payload_q});
  return pass;
}

ActorCritic::Outputs ActorCritic::name(const Network::Outputs& outputs) const {
  const auto named = [this](std::vector<Tensor> heads) -> Heads {
    heads.resize(4);
    const int critic = head_set_ == HeadSet::kQ ? 0 : policy_heads();
    if (!space_.master) return {.policy = heads[0], .q = heads[critic]};
    return {
        .policy = heads[0], .q = heads[critic], .payload_policy = heads[1], .payload_q = heads[critic + 1]};
  };
  return {named(outputs.heads), named(outputs.average_heads)};
}

ActorCritic::Outputs ActorCritic::name(Outputs outputs) const {
  if (!acts_on_q()) return outputs;
  for (Heads* const heads : {&outputs.heads, &outputs.average})
    *heads = {heads->q, heads->q, heads->payload_q, heads->payload_q};
  return outputs;
}

}  // namespace acerlab::rl
