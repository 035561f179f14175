// Policy and Q heads, factorised into summary action and payload, on any of the networks of rl/networks.h.
// docs/glossary.md defines these terms.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "engine/shared_network.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// Returns the number of outputs of the layer whose weight matrix is stored under the name `weights`.
int units_of(const ArrayFile& file, const std::string& weights);

/// The policy heads precede the Q heads in the weights, so the actor's weights, which are all that acting and
/// the average network need, are a prefix. In any but the flat network the actor uses all the weights.
///
/// With other head sets, a value head is returned as a one-column `q`, and lone Q heads also fill the policy.
class ActorCritic {
 public:
  using Outputs = SharedNetwork::Outputs;
  using AnyNetwork = std::variant<Network, SharedNetwork, std::shared_ptr<const nn::Model>>;

  /// Throws InputError if the payload head or the network does not support the spaces. Unless the update
  /// enumerates payloads (`visits_payloads`), a shared network samples them where that is cheaper.
  ActorCritic(Device device, const Spaces& spaces, const Architecture& architecture,
              bool visits_payloads = true);

  /// Returns a copy for another stream of the same GPU.
  ActorCritic copied_to(Device device) const;

  /// Returns the hidden layer sizes of the network stored under `prefix`.
  static std::vector<int> hidden_sizes(const ArrayFile& file, const std::string& prefix);

  const ActionSpace& space() const { return space_; }
  void explore(Exploring what) {
    space_.explores_payloads = space_.master && what == Exploring::kMasterActions;
  }
  /// Returns the summary actions that take a payload.
  const std::vector<int>& informs() const { return informs_; }
  /// Returns null unless Architecture::is_graph.
  std::shared_ptr<const nn::Model> graph() const {
    return network_.index() == 2 ? std::get<2>(network_) : nullptr;
  }
  int state_size() const { return graph() ? graph()->state_size() : 0; }
  /// Returns null unless the network is the hand-fused shared one.
  const SharedNetwork* shared() const { return std::get_if<SharedNetwork>(&network_); }
  /// Returns the heads in the order of a flat network's weights.
  const std::vector<Network::Head>& heads() const { return heads_; }
  /// Requires the hand-fused flat network.
  const Network& network() const { return std::get<Network>(network_); }
  /// Returns the layers that acting needs, or nothing if the flat network's fused kernels cannot run them.
  std::optional<kernels::Topology> actor_topology() const {
    return is_flat() ? network().topology(policy_heads()) : std::nullopt;
  }

  const Parameters& parameters() const {
    return graph() ? graph()->parameters() : shared() ? shared()->parameters() : network().parameters();
  }
  /// Returns the initial weights, [seeds, 1, size], which are identical on every device.
  Tensor initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const;
  int actor_size() const { return is_flat() ? network().size_with(policy_heads()) : parameters().size(); }
  /// Returns whether there is no policy head, so that the Q heads choose the actions.
  bool acts_on_q() const { return head_set_ == HeadSet::kQ; }
  /// Returns a non-differentiable view of the actor's prefix of the weights or of their gradients.
  Tensor actor_part(const Tensor& flat) const;

  /// Computes the heads that `inputs.weights` covers. Payload heads run only on the `inputs.narrow` rows.
  Outputs operator()(const Network::Inputs& inputs) const { return forward(inputs).outputs; }
  struct Pass {
    Outputs outputs;
    std::shared_ptr<const Network::Saved> saved;  ///< null unless a flat network's fused op ran
    nn::Outputs others;                           ///< a module's own heads
  };
  Pass forward(const Network::Inputs& inputs) const;
  Outputs composed(const Network::Inputs& inputs) const {
    if (graph()) return forward(inputs).outputs;
    return shared() ? name(shared()->composed(inputs)) : name(network().composed(inputs));
  }

  /// A network with memory runs a batch's turns in order. This returns a copy on which the calls above do so.
  ActorCritic along(const Batch& batch, const Tensor& weights = {}) const;
  /// Returns the state after each of that batch's turns, if this copy has run with those weights.
  Tensor states() const { return along_ ? along_->states : Tensor(); }

  struct Step {
    Heads heads;
    Tensor state;  ///< for the next turn; absent if the network has no memory
  };
  /// Takes one turn of each row's episode. An absent `state` is that of an episode's first turn.
  Step step(const Tensor& weights, const SparseRows& observation, const Tensor& state) const;

 private:
  bool is_flat() const { return std::holds_alternative<Network>(network_); }
  Pass by_graph(const Network::Inputs& inputs) const;
  /// Removes the first `count` of `heads()` from a graph's outputs, and returns them.
  std::vector<Tensor> taken_from(nn::Outputs& outputs, const Tensor& narrow, std::size_t count) const;
  int policy_heads() const { return space_.master ? 2 : 1; }
  Outputs name(const Network::Outputs& outputs) const;
  Outputs name(Outputs outputs) const;

  ActionSpace space_;
  HeadSet head_set_;
  std::vector<Network::Head> heads_;
  AnyNetwork network_;
  std::vector<int> informs_;
  int giving_up_;
  struct Along {
    Batch batch;
    Tensor weights, states;
  };
  std::shared_ptr<Along> along_;
};

}  // namespace acerlab::rl
