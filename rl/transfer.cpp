#include "rl/transfer.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "engine/error.h"
#include "rl/actor_critic.h"
#include "rl/input_scaling.h"

namespace acerlab::rl {
namespace {

using Names = std::vector<std::string>;

constexpr int kNew = -1;

/// Returns the index in `from` of each name in `to`, or kNew if it is not there.
std::vector<int> places(const Names& from, const Names& to) {
  std::unordered_map<std::string_view, int> known;
  for (int i = 0; i < std::ssize(from); ++i) known.emplace(from[i], i);
  std::vector<int> found;
  for (const std::string& name : to) found.push_back(known.contains(name) ? known[name] : kNew);
  return found;
}

std::vector<int> same_places(int count) {
  std::vector<int> found(count);
  std::iota(found.begin(), found.end(), 0);
  return found;
}

Names absent(const Names& from, const Names& to) {
  Names names;
  for (std::size_t i = 0; const int place : places(from, to)) {
    if (place == kNew) names.push_back(to[i]);
    ++i;
  }
  return names;
}

Change compare(const char* kind, const Names& from, const Names& to) {
  const Names added = absent(from, to);
  return {kind, static_cast<int>(to.size() - added.size()), added, absent(to, from)};
}

/// Describes how to build the weights of one output of the new layer.
struct Origin {
  std::vector<int> outputs;  ///< the trained layer's outputs whose weights are averaged
  bool fresh;                ///< whether the newly initialised weights are added to that mean
};

std::vector<Origin> one_to_one(const std::vector<int>& places) {
  std::vector<Origin> origins;
  for (const int place : places) origins.push_back(place == kNew ? Origin{{}, true} : Origin{{place}, false});
  return origins;
}

std::vector<Origin> joint_origins(const std::vector<int>& slot_places, int trained_payloads) {
  std::vector<Origin> origins(std::size_t{1} << slot_places.size());
  for (std::size_t payload = 0; payload < origins.size(); ++payload) {
    int kept = 0;
    int stated = 0;
    for (std::size_t slot = 0; slot < slot_places.size(); ++slot) {
      const bool states = (payload >> slot & 1U) != 0;
      if (slot_places[slot] == kNew) {
        origins[payload].fresh |= states;
      } else {
        kept |= 1 << slot_places[slot];
        stated |= static_cast<int>(states) << slot_places[slot];
      }
    }
    for (int old = 0; old < trained_payloads; ++old) {
      if ((old & kept) == stated) origins[payload].outputs.push_back(old);
    }
  }
  return origins;
}

/// Copies one layer. `inputs` maps each row of `to` to a row of `from`; the biases are the last row.
void carry(kernels::Matrix<const float> from, kernels::Matrix<float> to, const std::vector<int>& inputs,
           const std::vector<Origin>& origins) {
  for (int in = 0; in < std::ssize(inputs); ++in) {
    if (inputs[in] == kNew) continue;
    for (int out = 0; out < std::ssize(origins); ++out) {
      const auto& [outputs, fresh] = origins[out];
      float& weight = *to.at(in, out);
      if (!fresh) weight = 0;
      for (const int old : outputs) weight += *from.at(inputs[in], old) / static_cast<float>(outputs.size());
    }
  }
}

}  // namespace

std::vector<Change> changes(const Spaces& from, const Spaces& to) {
  return {compare("belief cell", from.cells, to.cells),
          compare("summary action", from.summary_actions, to.summary_actions),
          compare("payload slot", from.payload_slots, to.payload_slots)};
}

std::string some_names(const char* kind, const Names& names) {
  constexpr std::size_t kMostShown = 4;
  Names shown;
  for (std::size_t i = 0; i < std::min(kMostShown, names.size()); ++i)
    shown.push_back(fmt::format("{:?}", names[i]));
  if (names.size() > kMostShown) shown.push_back(fmt::format("{} more", names.size() - kMostShown));
  if (shown.size() == 1) return fmt::format("{} {}", kind, shown.front());
  return fmt::format("{}s {} and {}", kind, fmt::join(shown.begin(), shown.end() - 1, ", "), shown.back());
}

std::string why_not_shared(const Spaces& from, const Spaces& to) {
  if (to.nodes.count == 0)
    return "a shared network needs the observation that it was trained on, with its nodes";
  const auto names = [](const Spaces& spaces) {
    const auto& [cells, actions, count, acting, giving_up] = spaces.nodes;
    return std::tuple(
        Names(spaces.cells.begin(), spaces.cells.end() - count * std::ssize(cells)), cells,
        Names(spaces.summary_actions.begin(), spaces.summary_actions.end() - acting * std::ssize(actions)),
        actions);
  };
  return names(from) == names(to) ? "" : "its shared network was trained on other kinds of cell or action";
}

Policy transfer(const Policy& trained, Policy fresh) {
  if (trained.arrays || trained.architecture.heads != fresh.architecture.heads)
    throw InputError("the saved policy is {}'s, and {} has another kind of model; start from a run of {}",
                     trained.algorithm, fresh.algorithm, fresh.algorithm);
  const NetworkKind kind = trained.architecture.network;
  if (kind != fresh.architecture.network)
    throw InputError("the saved policy has {} network; keep that", kind == NetworkKind::kShared ? "the shared"
                                                                   : kind == NetworkKind::kFlat
                                                                       ? "the flat"
                                                                       : "a module for its");
  const ActorCritic source(Device::cpu(), trained.spaces, trained.architecture);
  const ActorCritic target(Device::cpu(), fresh.spaces, fresh.architecture);
  if (kind == NetworkKind::kModule) {
    if (source.graph()->text() != target.graph()->text())
      throw InputError("the saved policy has another module; leave out the network to keep that one");
    const auto names = [](const Spaces& spaces) {
      return std::tie(spaces.cells, spaces.summary_actions, spaces.payload_slots);
    };
    if (names(trained.spaces) != names(fresh.spaces))
      throw InputError(
          "the saved policy's module cannot adapt to other observations or actions; use the task that it was "
          "trained on");
    fresh.weights = trained.weights;
    return fresh;
  }
  const std::vector<int>& hidden = trained.architecture.hidden;
  if (hidden != fresh.architecture.hidden)
    throw InputError("the saved policy has hidden layers of {}, not of {}; keep its widths",
                     fmt::join(hidden, ","), fmt::join(fresh.architecture.hidden, ","));
  if (source.state_size() != target.state_size())
    throw InputError("the saved policy has {} units of memory, not {}; keep its memory", source.state_size(),
                     target.state_size());
  if (kind == NetworkKind::kShared) {
    if (const std::string fault = why_not_shared(trained.spaces, fresh.spaces); !fault.empty())
      throw InputError("the saved policy does not fit the task: " + fault);
    fresh.weights = trained.weights;
    return fresh;
  }
  const bool both_master = source.space().master && target.space().master;
  const bool joint = source.space().head == PayloadHead::kJoint;
  if (both_master && source.space().head != target.space().head)
    throw InputError("the saved policy has the {} payload head; keep that head", joint ? "joint" : "slots");

  const std::vector<float> saved = weights_for_raw_inputs(trained);
  fresh.weights = weights_for_raw_inputs(fresh);
  const auto carry_layer = [&](int from, int to, std::vector<int> inputs,
                               const std::vector<Origin>& origins) {
    const kernels::Layer& layer = source.parameters().layers()[from];
    inputs.push_back(layer.in);
    carry(layer.weights(saved.data()), target.parameters().layers()[to].weights(fresh.weights.data()), inputs,
          origins);
  };
  std::vector<int> inputs = places(trained.spaces.cells, fresh.spaces.cells);
  const std::vector<kernels::Layer>& to_layers = target.parameters().layers();
  const int depth = static_cast<int>(to_layers.size() - target.heads().size());
  for (int layer = 0; layer < depth; ++layer) {
    carry_layer(layer, layer, inputs, one_to_one(same_places(to_layers[layer].out)));
    inputs = same_places(to_layers[layer + 1].in);
  }

  const auto summaries = one_to_one(places(trained.spaces.summary_actions, fresh.spaces.summary_actions));
  const std::vector<int> slots = places(trained.spaces.payload_slots, fresh.spaces.payload_slots);
  for (int to = depth; const Network::Head& head : target.heads()) {
    const auto same = std::ranges::find(source.heads(), head.name, &Network::Head::name);
    if (same != source.heads().end()) {
      carry_layer(depth + static_cast<int>(same - source.heads().begin()), to, inputs,
                  head.name == "value" ? one_to_one({0})
                  : !head.narrow       ? summaries
                  : joint              ? joint_origins(slots, same->width)
                                       : one_to_one(slots));
    }
    ++to;
  }
  fresh.weights = weights_for_scaled_inputs(fresh);
  return fresh;
}

}  // namespace acerlab::rl
