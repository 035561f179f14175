// The passes that turn a recorded graph (node.h) into launches, in the order in which they run. None of them
// changes a bit of any result.
#pragma once

#include <vector>

#include "engine/device.h"
#include "engine/graph/node.h"
#include "engine/memory.h"

namespace acerlab::graph {

/// Removes the labels, and the nodes that write only temporaries which nothing reads.
void remove_dead_code(std::vector<Node>& nodes);

/// Removes each node that computes a temporary again, and makes its readers read the first one.
void remove_common_subexpressions(std::vector<Node>& nodes);

/// Folds an addition and a ReLU into the product before them, and a copy into the node that computed its
/// source. On the CPU, a product also reads a sparse matrix in place of its dense expansion.
void match_patterns(std::vector<Node>& nodes, Device device);

/// Merges instructions that can run tile by tile. On a GPU, independent nodes also share a launch.
void fuse(std::vector<Launch>& launches, Device device);

struct Workspace {
  Memory memory;
  float* scratch;  ///< within `memory`, for the tiles of the CPU's fused launches
};

/// Chooses the tiles, and gives an address to each temporary that outlives one. Temporaries that are never
/// needed at the same time share memory.
Workspace plan_memory(std::vector<Launch>& launches, Device device);

}  // namespace acerlab::graph
