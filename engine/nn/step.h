// One step of a model's graph, and the ops that a step may be. docs/formats.md lists them.
#pragma once

#include <string>
#include <vector>

#include "engine/ops.h"

namespace acerlab::nn {

struct Step {
  std::string op;
  std::vector<int> inputs;  ///< the numbers of earlier steps
  std::vector<int> sizes;   ///< axes, which count from the end, and shapes, which omit the learners
  std::vector<double> numbers;
  std::string name;  ///< of a layer, a parameter or a state
};

/// For each step, the steps that read it, and kReturned for each head that it is.
using Readers = std::vector<std::vector<int>>;
inline constexpr int kReturned = -1;

/// Stands in a shape for the number of rows in the batch.
inline constexpr int kAnyRows = -1;

/// Returns the shape that the step's sizes describe.
Shape shape_of(const Step& step, int learners, int rows);

/// Returns whether the step's first size is an axis along which it mixes entries.
bool runs_along_an_axis(const Step& step);

/// Runs any step that does not read the observation, the state or the weights. Throws TensorError if its
/// arguments are wrong.
Operand run(const Step& step, const std::vector<Operand>& inputs, Device device, int rows);

/// Checks any step, and returns a placeholder with the shape and type of its result for one learner. Call it
/// within Recording::rehearse.
Operand rehearse(const Step& step, const std::vector<Operand>& inputs, int rows);

}  // namespace acerlab::nn
