// Identifies what a graph computes, so that a run notices when its loss has been edited.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/graph/node.h"

namespace acerlab::graph {

/// The 64-bit FNV-1a hash. Unlike std::hash, it is the same with every compiler.
struct Digest {
  Digest& add(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) value = (value ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3U;
    return *this;
  }
  Digest& add(std::uint64_t number) { return add(std::as_bytes(std::span(&number, 1))); }
  Digest& add(std::string_view text) { return add(text.size()).add(std::as_bytes(std::span(text))); }
  Digest& add(const Shape& shape) {
    for (const Axis axis : kAxes) add(shape[axis]);
    return *this;
  }

  std::uint64_t value = 0xcbf29ce484222325U;
};

/// Returns a hash of the nodes that `result` depends on, with their shapes and constants, and with the places
/// at which gradients stop. `nodes` is the graph as it was recorded, so no pass affects the hash, and labels
/// hide the hand-written kernels. The order of independent nodes, unused nodes and call sites do not count.
/// `contents` returns the elements of an array that no node writes.
///
/// Run folders store this number, so it must stay the same from one release to the next.
std::uint64_t hash(const std::vector<Node>& nodes, const Region& result,
                   const std::function<std::vector<std::byte>(const Region&)>& contents);

}  // namespace acerlab::graph
