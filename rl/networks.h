// The networks that a learner may have: their heads, and their definitions as graphs (engine/nn/model.h).
#pragma once

#include <memory>
#include <vector>

#include "engine/shared_network.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// Throws InputError if the payload head does not support the spaces.
kernels::PayloadSpace payload_space(const Spaces& spaces, PayloadHead head);

/// Returns the heads in the order of a flat network's weights.
std::vector<Network::Head> heads_of(const Spaces& spaces, const Architecture& architecture);

/// Throws InputError unless the spaces are made of nodes, and the architecture suits the shared network.
SharedNetwork shared_network(const Spaces& spaces, const Architecture& architecture);

/// Returns the graph of any network, the hand-fused ones included. Throws InputError if it does not fit the
/// spaces.
std::shared_ptr<const nn::Model> graph_of(const Spaces& spaces, const Architecture& architecture);

}  // namespace acerlab::rl
