// Builds a random graph of general ops, on tensors and on their model (model.h) at once.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/tensor.h"

namespace acerlab::test {

struct RandomGraph {
  /// The same seed gives the same graph.
  RandomGraph(Device device, int seed);

  /// The last op's values and then, for each learner, the loss, its first derivative along one direction, and
  /// its second along that and another. Dead entries are zero.
  std::vector<Tensor> results;
  std::vector<std::vector<double>> expected;  ///< the model's `results`
  /// Whether the model came so near a kink or a tie that float32 might take the other side.
  bool is_fragile = false;

  std::vector<std::string> ops;
  std::set<int> ranks;
  bool has_ragged = false;
};

/// Returns the names of the ops from which graphs are built.
std::set<std::string> random_graph_ops();

}  // namespace acerlab::test
