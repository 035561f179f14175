// Reverse-mode differentiation. One backward sweep carries several cotangents, stacked on the channel axis.
// A cotangent with fewer channels than another stands for zeros in the rest.
#pragma once

#include <functional>
#include <vector>

#include "engine/tensor.h"

namespace acerlab {

/// The same array as a new leaf of the graph. Ops remember how to differentiate what they compute from it.
Tensor variable(const Tensor& tensor);
/// The same array, as a constant.
Tensor stop_gradient(const Tensor& tensor);

/// A cotangent for `of`: its shape and live rows, with any number of channels. Where `of` comes
/// straight from an op that says so, and has no other use, it may be one Cell a row: all that is not zero.
struct Seed {
  Tensor of;
  Tensor cotangent;
};

/// Pulls the seeds back to each of `targets`, which may be leaves or lie inside the graph. Each result owns
/// its memory, has as many channels as the widest seed, and is zero where nothing depends on the target.
/// Throws TensorError if a derivative needs a value that has been overwritten, or if a seed depends on a
/// target along a path that has no derivative, as it does through an earlier gradient.
std::vector<Tensor> backward(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets);

/// Channel i of each result is the gradient of losses[i], which holds one number a learner.
std::vector<Tensor> gradients(const std::vector<Tensor>& losses, const std::vector<Tensor>& targets);

/// The variables that a tensor depends on, as it stands now.
Dependences dependences_of(const Tensor& tensor);
/// Whether it is a variable or a view of one. It then stays in the graph when it is overwritten.
bool is_variable(const Tensor& tensor);

// For those who write ops.

/// `output`, which depends on `input` too, though its op has no derivative for that.
Tensor with_cut_path(const Tensor& output, const Tensor& input, Cut cut);

/// What an op's derivative is given.
struct Pullback {
  std::vector<Tensor> cotangents;  ///< one an output; absent where nothing depends on it, but never all
  std::vector<bool> wanted;        ///< one an input: whether it leads to a target
};

/// Returns a cotangent for each wanted input; the others are ignored. It may capture the op's inputs and
/// its outputs as they were before `attach`. What it computes is not differentiated again.
using Derivative = std::function<std::vector<Tensor>(const Pullback&)>;

/// Makes `outputs` the results of one node. If no input is in the graph, they come back as they are.
/// Otherwise each must have one channel.
std::vector<Tensor> attach(std::vector<Tensor> outputs, const std::vector<Tensor>& inputs,
                           Derivative derivative);
/// The same for an op of one input and one output, whose derivative maps cotangent to cotangent.
Tensor attach_unary(const Tensor& output, const Tensor& input,
                    std::function<Tensor(const Tensor&)> derivative);

}  // namespace acerlab
