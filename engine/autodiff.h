// Reverse-mode differentiation. A cotangent is the gradient of a loss with respect to a tensor. One backward
// pass carries several, stacked on the channel axis (engine/tensor.h); missing channels count as zeros.
#pragma once

#include <functional>
#include <vector>

#include "engine/tensor.h"

namespace acerlab {

/// Returns a handle on the same memory that is a new leaf of the autodiff graph.
Tensor variable(const Tensor& tensor);
/// Returns a handle on the same memory that autodiff treats as a constant.
Tensor stop_gradient(const Tensor& tensor);

/// The initial cotangent of `of`, with the same shape and live rows but any number of channels. If the op
/// that produced `of` supports it and `of` has no other use, it may be sparse: one kernels::Cell per row.
struct Seed {
  Tensor of;
  Tensor cotangent;
};

/// Backpropagates the seeds to each of `targets`, which may be leaves or interior nodes. Each result owns its
/// memory, has as many channels as the widest seed, and is zero where nothing depends on the target. Throws
/// TensorError if a derivative needs a value that has been overwritten, or if a seed depends on a target
/// along a path that has no derivative, such as through an earlier gradient.
std::vector<Tensor> backward(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets);

/// Channel i of each result is the gradient of losses[i], which must have shape [learners, 1, 1].
std::vector<Tensor> gradients(const std::vector<Tensor>& losses, const std::vector<Tensor>& targets);

/// Returns the variables that the tensor's current values depend on.
Dependences dependences_of(const Tensor& tensor);
/// Returns whether `tensor` is a variable or a view of one. Those stay in the graph when overwritten.
bool is_variable(const Tensor& tensor);

// The rest of this file is for implementing ops.

/// Returns `output`, marked as depending on `input` along a path that has no derivative.
Tensor with_cut_path(const Tensor& output, const Tensor& input, Cut cut);

struct Pullback {
  std::vector<Tensor> cotangents;  ///< one per output; absent if unused, but at least one is present
  std::vector<bool> wanted;        ///< one per input: whether its cotangent is needed
};

/// Returns a cotangent for each wanted input; the others are ignored. It may capture the op's inputs and
/// its outputs as they were before `attach`. What it computes is not differentiated again.
using Derivative = std::function<std::vector<Tensor>(const Pullback&)>;

/// Adds a graph node that computes `outputs` from `inputs`, and returns the outputs linked to it. They must
/// have one channel each. If no input is in the graph, they are returned unchanged.
std::vector<Tensor> attach(std::vector<Tensor> outputs, const std::vector<Tensor>& inputs,
                           Derivative derivative);
/// Calls `attach` for an op with one input and one output.
Tensor attach_unary(const Tensor& output, const Tensor& input,
                    std::function<Tensor(const Tensor&)> derivative);

}  // namespace acerlab
