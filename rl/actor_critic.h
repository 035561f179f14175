// The thesis' network: policy and Q heads on one trunk, factorised into summary action and payload.
#pragma once

#include <optional>
#include <string>

#include "engine/network.h"
#include "engine/turns.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// The policy heads come before the Q heads in the flat weights, so the actor's weights, which are all that
/// acting and the average network need, are a leading part of them.
///
/// Other algorithms take other sets of heads. A value head is given as a `q` of one column, and Q heads that
/// stand alone are given as the policy heads too.
class ActorCritic {
 public:
  struct Outputs {
    Heads heads, average;
  };

  /// An InputError if the head cannot cover so many payloads.
  ActorCritic(Device device, const Spaces& spaces, const Architecture& architecture);

  /// The same model for another stream of its GPU.
  ActorCritic copied_to(Device device) const;

  /// The hidden sizes of the network stored under `prefix`.
  static std::vector<int> hidden_sizes(const ArrayFile& file, const std::string& prefix);

  const ActionSpace& space() const { return space_; }
  /// The summary actions that take a payload.
  const std::vector<int>& informs() const { return informs_; }
  /// In the order of the weights.
  const std::vector<Network::Head>& heads() const { return heads_; }
  const Network& network() const { return network_; }
  const Parameters& parameters() const { return network_.parameters(); }
  int actor_size() const { return network_.size_with(policy_heads()); }
  /// The layers that acting needs, if a kernel's arguments can describe them.
  std::optional<kernels::Topology> actor_topology() const { return network_.topology(policy_heads()); }
  /// A view of the actor's columns of flat weights or gradients, outside the autodiff graph.
  Tensor actor_part(const Tensor& flat) const;

  /// The heads that the weights reach. The payload heads are the narrow ones.
  Outputs operator()(const Network::Inputs& inputs) const { return name(network_(inputs)); }
  Outputs operator()(const Network::Inputs& inputs, Tensor* projected) const {
    return name(network_(inputs, projected));
  }
  Outputs composed(const Network::Inputs& inputs) const { return name(network_.composed(inputs)); }

 private:
  int policy_heads() const { return space_.master ? 2 : 1; }
  Outputs name(const Network::Outputs& outputs) const;

  ActionSpace space_;
  HeadSet head_set_;
  std::vector<Network::Head> heads_;
  Network network_;
  std::vector<int> informs_;
};

}  // namespace acerlab::rl
