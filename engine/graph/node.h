// The graph of a recorded step is a list of nodes in the order in which they were called. Nodes are linked by
// the memory that they read and write, so views and in-place writes need no nodes of their own.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/call_site.h"
#include "engine/region.h"
#include "kernels/program.h"

namespace acerlab::graph {

using kernels::Function;

/// An array, or a constant if it has no buffer.
struct Operand : Region {
  float constant = 0;              ///< holds the bits of an integer constant too
  bool is_differentiable = false;  ///< whether a gradient can flow to it, which only the hash looks at
};

enum class Kind {
  kInstruction,  ///< a primitive of kernels/program.h
  kProduct,      ///< a batched matrix product of the first two inputs, plus the third if there is one
  kToDense,      ///< expands the sparse matrix whose cells and counts are the inputs
  /// A hand-written op. It may touch any memory that has an address, so no node moves past it.
  kKernel,
  kLabel,  ///< computes nothing; see `label` in engine/recording.h
};

/// Returns whether a replay may skip a node.
using Condition = std::shared_ptr<const std::function<bool()>>;

struct Node {
  /// Returns whether the live counts limit the entries that each output is reduced from, not the outputs.
  bool is_depth_ragged() const {
    return live && ragged == axis && (is_reduction(function) || function == Function::kScatter);
  }

  const int* live_counts() const { return live ? reinterpret_cast<const int*>(live.address()) : nullptr; }

  /// Returns the axis of one of an instruction's operands that is its depth, if it has one.
  std::optional<Axis> depth_of(const Operand& operand) const {
    const bool is_first = &operand == &inputs.front();
    if (function == Function::kProduct)
      return is_first ? std::optional(kCols) : &operand == &inputs[1] ? std::optional(kRows) : std::nullopt;
    return has_depth(function) && (is_first || function != Function::kGather) ? std::optional(axis)
                                                                              : std::nullopt;
  }

  /// Calls `visit(region, is_written)` for each array that the node touches. `Self` may be const.
  template <class Self, class Visit>
  static void for_each_access(Self& node, Visit visit) {
    for (auto& input : node.inputs) {
      if (input) visit(input, false);
    }
    if (node.live) visit(node.live, false);
    for (auto& output : node.outputs) {
      if (output) visit(output, true);
    }
  }

  Kind kind = Kind::kInstruction;
  std::vector<Operand> inputs,
      outputs;   ///< they broadcast; only a kernel has a second output that is not a workspace
  Operand live;  ///< optional: the live counts along `ragged`
  Axis ragged = kRows;

  // These describe an instruction.
  Function function = Function::kIdentity;
  Axis axis = kCols;  ///< its depth, if the function has one
  int stream = 0;     ///< of a random draw

  // These describe a product. For one, a `ragged` of kCols stands for its depth.
  bool relu = false;
  bool uses_blas = false;
  /// The CPU can take a sparse first factor. Its cells then replace that input, and its counts come last. If
  /// the node has a workspace, the factor is the transpose of that matrix.
  bool is_sparse = false;

  std::string name;                              ///< of a kernel or a label
  std::function<void(const char* name)> kernel;  ///< runs it, and gives profilers that name

  CallSite site;
  const char* phase = nullptr;
  Condition needless;
};

/// Returns whether a node may move past its neighbour, as far as anything but their operands is concerned.
inline bool are_in_one_segment(const Node& a, const Node& b) {
  return a.kind != Kind::kKernel && b.kind != Kind::kKernel && a.phase == b.phase && a.needless == b.needless;
}

/// Returns whether `writer` may write memory that `reader` reads.
inline bool overwrites_input(const Node& writer, const Node& reader) {
  return std::ranges::any_of(writer.outputs, [&](const Region& output) {
    return may_overlap(output, reader.live) || std::ranges::any_of(reader.inputs, [&](const Region& input) {
             return may_overlap(output, input);
           });
  });
}

/// Returns whether only the graph's own nodes can see the region, so that the passes are free to change it.
inline bool is_temporary(const Region& region) { return region && region.buffer->address == nullptr; }

/// Nodes that run in one launch.
struct Launch {
  static Launch of(Node node) {
    Launch launch;
    launch.nodes.push_back(std::move(node));
    return launch;
  }
  const Node& first() const { return nodes.front(); }

  std::vector<Node> nodes;
  /// Whether the nodes are instructions that run tile by tile (tiling.h). If not, they are independent.
  bool is_fused = false;

  // `plan_memory` sets these for fused nodes.
  int tile_rows = 0;
  int scratch_floats = 0;
  std::map<const Buffer*, int> scratch;  ///< the offset of each buffer of which only a tile ever exists
};

}  // namespace acerlab::graph
