#include "rl/actor_critic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/autodiff.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "rl/networks.h"

namespace acerlab::rl {
namespace {

ActionSpace action_space(Device device, const Spaces& spaces, PayloadHead head) {
  const std::vector<float> has_payload(spaces.has_payload.begin(), spaces.has_payload.end());
  return {payload_space(spaces, head),
          Tensor::from_host(device, {static_cast<int>(has_payload.size())}, has_payload)};
}

ActorCritic::AnyNetwork network_of(const Spaces& spaces, const Architecture& architecture) {
  if (architecture.module && architecture.network != NetworkKind::kModule)
    throw InputError("the architecture has a module; set its network to NetworkKind::kModule");
  if (architecture.is_graph()) return graph_of(spaces, architecture);
  if (architecture.network == NetworkKind::kShared) return shared_network(spaces, architecture);
  return Network(static_cast<int>(spaces.cells.size()), architecture.hidden, heads_of(spaces, architecture));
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
      heads_(heads_of(spaces, architecture)),
      network_(network_of(spaces, architecture)),
      giving_up_(architecture.network == NetworkKind::kShared ? spaces.nodes.giving_up : -1) {
  if (architecture.network == NetworkKind::kShared && !visits_payloads &&
      space_.all_slots() >= kernels::kPayloadSamples)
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
  if (!shared() && !graph()) return parameters().initial(device, seeds, deviation);
  const std::vector<std::string>& names = parameters().names();
  const std::vector<kernels::Layer>& layers = parameters().layers();
  std::vector<float> all = (graph() ? graph()->initial(Device::cpu(), seeds, deviation)
                                    : parameters().initial(Device::cpu(), seeds, 1))
                               .to_host();
  for (float* flat = all.data(); flat != all.data() + all.size(); flat += parameters().size()) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const float scale = graph()                       ? 1
                          : names[i].ends_with("_head") ? deviation
                                                        : std::sqrt(2 / static_cast<float>(layers[i].in));
      for (float& weight : std::span(flat + layers[i].offset, layers[i].size())) weight *= scale;
      if (giving_up_ >= 0 && names[i] == "global_head") *layers[i].biases(flat).at(0, giving_up_) = kGivingUp;
    }
  }
  return Tensor::from_host(device, {static_cast<int>(seeds.size()), 1, parameters().size()}, all);
}

Tensor ActorCritic::actor_part(const Tensor& flat) const {
  return flat.strided(flat.shape().with(kCols, std::min(actor_size(), flat.cols())), flat.strides());
}

ActorCritic::Pass ActorCritic::forward(const Network::Inputs& inputs) const {
  Pass pass;
  if (graph()) {
    pass = by_graph(inputs);
  } else if (shared() != nullptr) {
    pass.outputs = name((*shared())(inputs));
  } else {
    const auto [outputs, saved] = network().forward(inputs);
    pass = {name(outputs), saved};
  }
  const auto& [now, average] = pass.outputs;
  label("heads", {inputs.weights, inputs.average, inputs.x.cells, inputs.narrow},
        {now.policy, now.q, now.payload_policy, now.payload_q, average.policy, average.q,
         average.payload_policy, average.payload_q});
  for (const auto& [name, head] : pass.others)
    label("head " + name, {inputs.weights, inputs.x.cells}, {head});
  return pass;
}

ActorCritic ActorCritic::along(const Batch& batch, const Tensor& weights) const {
  ActorCritic copy = *this;
  copy.along_ = std::make_shared<Along>(Along{batch, weights});
  return copy;
}

ActorCritic::Step ActorCritic::step(const Tensor& weights, const SparseRows& observation,
                                    const Tensor& state) const {
  if (!graph()) return {(*this)({.x = observation, .weights = weights}).heads};
  nn::Outputs outputs = (*graph())(weights, observation, state);
  return {name(Network::Outputs{taken_from(outputs, {}, heads_.size())}).heads, outputs[nn::Model::kState]};
}

ActorCritic::Pass ActorCritic::by_graph(const Network::Inputs& inputs) const {
  if (state_size() > 0 && !(along_ && along_->batch.observation.cells.aliases(inputs.x.cells)))
    throw InputError(
        "a network with memory needs its turns in order, so it takes only the observations of a learner's "
        "batch");
  const auto with = [&](const Tensor& weights) {
    return state_size() > 0 ? (*graph())(weights, along_->batch) : (*graph())(weights, inputs.x);
  };
  Pass pass{.others = with(inputs.weights)};
  Network::Outputs outputs{taken_from(pass.others, inputs.narrow, heads_.size())};
  std::ranges::transform(outputs.heads, outputs.heads.begin(), with_sparse_cotangent);
  if (inputs.average) {
    nn::Outputs average = with(stop_gradient(inputs.average));
    outputs.average_heads = taken_from(average, inputs.narrow, policy_heads());
  }
  pass.outputs = name(outputs);
  if (const auto state = pass.others.extract(nn::Model::kState);
      state && inputs.weights.aliases(along_->weights))
    along_->states = stop_gradient(state.mapped());
  return pass;
}

std::vector<Tensor> ActorCritic::taken_from(nn::Outputs& outputs, const Tensor& narrow,
                                            std::size_t count) const {
  std::vector<Tensor> taken;
  for (const Network::Head& head : std::span(heads_).first(count)) {
    const Tensor own = outputs.extract(head.name).mapped();
    const Tensor packed = own.strides()[kCols] == 1 ? own : copy(own);
    taken.push_back(head.narrow && narrow ? narrow_rows(packed, narrow) : packed);
  }
  return taken;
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
