// Shows a graph to people.
#pragma once

#include <string>
#include <vector>

#include "engine/graph/node.h"

namespace acerlab::graph {

/// Returns a name such as "multiply", "matmul+add+relu" or "adam". The hash reads these, so they must not
/// change.
std::string name_of(const Node& node);

/// Returns a profile's name for the launch: its ops, their shapes, and the scopes that the user named.
std::string title_of(const Launch& launch);

/// Returns a line for each launch, and under it a line for each node.
std::string as_text(const std::vector<Launch>& launches);

/// Returns the graph in Graphviz's DOT language, with a box around each launch of several nodes.
std::string as_dot(const std::vector<Launch>& launches);

}  // namespace acerlab::graph
