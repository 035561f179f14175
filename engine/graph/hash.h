// Identifies what a graph computes, so that a run notices when its loss has been edited.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/graph/node.h"

namespace acerlab::graph {

/// Returns a hash of the nodes that `result` depends on, with their shapes and constants, and with the places
/// at which gradients stop. `nodes` is the graph as it was recorded, so no pass affects the hash, and labels
/// hide the hand-written kernels. The order of independent nodes, unused nodes and call sites do not count.
/// `contents` returns the elements of an array that no node writes.
///
/// Run folders store this number, so it must stay the same from one release to the next.
std::uint64_t hash(const std::vector<Node>& nodes, const Region& result,
                   const std::function<std::vector<std::byte>(const Region&)>& contents);

}  // namespace acerlab::graph
