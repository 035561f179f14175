// The nodes of the autodiff graph, which autodiff.cpp builds and backward.cpp walks.
#pragma once

#include <vector>

#include "engine/autodiff.h"
#include "engine/call_site.h"

namespace acerlab {

/// One op of the graph, or a leaf. Nodes are immutable, so a graph supports any number of backward passes.
struct Node {
  struct Input {
    Origin origin;
    Layout layout;
  };

  /// How an op is differentiated. A window has no `derivative`, since the sweep places its cotangent itself.
  struct Rule {
    explicit operator bool() const { return derivative || window; }

    const char* op = nullptr;
    Derivative derivative;
    Window window;
    bool is_general = false;  ///< whether it has derivatives of any order
  };

  explicit Node(std::size_t output_count) : outputs(output_count) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  const Moment order = next_moment();  ///< creation time, later than that of every input
  const std::size_t outputs;
  std::vector<Input> inputs;
  Rule rule;
  CallSite site;
  Dependences dependences;
  Moment variable = 0;  ///< the `order` of the variable that this node is or views, or 0
};

inline bool in_graph(const Tensor& tensor) { return tensor.origin().node != nullptr; }

/// Returns whether `tensor` was overwritten after its op ran, so that its node no longer describes it.
inline bool is_stale(const Tensor& tensor) {
  return in_graph(tensor) && !is_variable(tensor) && tensor.storage().version() > tensor.origin().node->order;
}

inline bool is_differentiable(const Tensor& tensor) {
  return is_variable(tensor) || (in_graph(tensor) && tensor.origin().node->rule && !is_stale(tensor));
}

}  // namespace acerlab
