// Policy and Q heads, factorised into summary action and payload, on the thesis' flat network or the shared
// one.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "engine/shared_network.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// The outputs of the layer whose weights a file stores under this name.
int units_of(const ArrayFile& file, const std::string& weights);

/// The policy heads come before the Q heads in the flat weights, so the actor's weights, which are all that
/// acting and the average network need, are a leading part of them. Of a shared network they are all.
///
/// Other algorithms take other sets of heads. A value head is given as a `q` of one column, and Q heads that
/// stand alone are given as the policy heads too.
class ActorCritic {
 public:
  using Outputs = SharedNetwork::Outputs;

  /// An InputError if the head cannot cover so many payloads, or the network does not suit the spaces. Unless
  /// the update `visits_payloads`, a shared network samples them wherever that is less work.
  ActorCritic(Device device, const Spaces& spaces, const Architecture& architecture,
              bool visits_payloads = true);

  /// The same model for another stream of its GPU.
  ActorCritic copied_to(Device device) const;

  /// The hidden sizes of the network stored under `prefix`.
  static std::vector<int> hidden_sizes(const ArrayFile& file, const std::string& prefix);

  const ActionSpace& space() const { return space_; }
  void explore(Exploring what) {
    space_.explores_payloads = space_.master && what == Exploring::kMasterActions;
  }
  /// The summary actions that take a payload.
  const std::vector<int>& informs() const { return informs_; }
  /// Null if the network is flat.
  const SharedNetwork* shared() const { return std::get_if<SharedNetwork>(&network_); }
  /// In the order of a flat network's weights.
  const std::vector<Network::Head>& heads() const { return heads_; }
  // These two are for a flat network.
  const Network& network() const { return std::get<Network>(network_); }
  /// The layers that acting needs, if a kernel's arguments can describe them.
  std::optional<kernels::Topology> actor_topology() const { return network().topology(policy_heads()); }

  const Parameters& parameters() const { return shared() ? shared()->parameters() : network().parameters(); }
  /// [seeds, 1, size]: the weights that learners start from, the same on every device.
  Tensor initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const;
  int actor_size() const { return shared() ? parameters().size() : network().size_with(policy_heads()); }
  /// Whether the Q heads stand alone, and so choose the actions.
  bool acts_on_q() const { return head_set_ == HeadSet::kQ; }
  /// A view of the actor's columns of flat weights or gradients, outside the autodiff graph.
  Tensor actor_part(const Tensor& flat) const;

  /// The heads that the weights reach. The payload heads are the narrow ones.
  Outputs operator()(const Network::Inputs& inputs) const { return forward(inputs).outputs; }
  struct Pass {
    Outputs outputs;
    std::shared_ptr<const Network::Saved> saved;  ///< null unless a flat network's fused op ran
  };
  Pass forward(const Network::Inputs& inputs) const;
  Outputs composed(const Network::Inputs& inputs) const {
    return shared() ? name(shared()->composed(inputs)) : name(network().composed(inputs));
  }

 private:
  int policy_heads() const { return space_.master ? 2 : 1; }
  Outputs name(const Network::Outputs& outputs) const;
  Outputs name(Outputs outputs) const;

  ActionSpace space_;
  HeadSet head_set_;
  std::vector<Network::Head> heads_;
  std::variant<Network, SharedNetwork> network_;
  std::vector<int> informs_;
  int giving_up_;
};

}  // namespace acerlab::rl
