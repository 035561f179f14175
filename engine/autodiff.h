// Reverse-mode differentiation. A cotangent is the gradient of a loss with respect to a tensor. One backward
// pass carries several, stacked on the channel axis (engine/tensor.h); missing channels count as zeros.
#pragma once

#include <functional>
#include <vector>

#include "engine/tensor.h"
#include "engine/windows.h"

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

/// Whether a gradient can be differentiated in its turn. Such a gradient has one channel, and keeps alive all
/// that it was computed from.
enum class Gradient { kConstant, kDifferentiable };

/// Backpropagates the seeds to each of `targets`, which may be leaves or interior nodes. Each result owns its
/// memory, has as many channels as the widest seed, and is zero where nothing depends on the target. Throws
/// TensorError if a derivative needs a value that has been overwritten, or if a seed depends on a target
/// along a path that has no derivative, such as through a constant gradient.
std::vector<Tensor> backward(const std::vector<Seed>& seeds, const std::vector<Tensor>& targets,
                             Gradient kind = Gradient::kConstant);

/// Channel i of each result is the gradient of losses[i], which must have one entry for each learner.
std::vector<Tensor> gradients(const std::vector<Tensor>& losses, const std::vector<Tensor>& targets,
                              Gradient kind = Gradient::kConstant);

/// Returns the variables that the tensor's current values depend on.
Dependences dependences_of(const Tensor& tensor);
/// Returns whether `tensor` is a variable or a view of one. Those stay in the graph when overwritten.
bool is_variable(const Tensor& tensor);

// The rest of this file is for implementing ops.

struct Pullback {
  const Tensor& cotangent() const { return cotangents.front(); }
  /// Returns the op's first output, as it was before `attach`, linked to the op so that it has a derivative.
  Tensor linked(const Tensor& output) const { return output.with_origin({node}); }

  std::vector<Tensor> cotangents;  ///< one per output; absent if unused, but at least one is present
  std::vector<bool> wanted;        ///< one per input: whether its cotangent is needed
  std::shared_ptr<Node> node;
};

/// Returns a cotangent for each wanted input; the others are ignored. It may capture the op's inputs and
/// its outputs as they were before `attach`.
using Derivative = std::function<std::vector<Tensor>(const Pullback&)>;

/// Adds a graph node that computes `outputs` from `inputs`, and returns the outputs linked to it. They must
/// have one channel each. If no input is in the graph, they are returned unchanged. The op has no second
/// derivative, and a backward pass that needs one refuses it by the name `op`.
std::vector<Tensor> attach(std::vector<Tensor> outputs, const std::vector<Tensor>& inputs,
                           Derivative derivative, const char* op = "a hand-written op");
/// Calls `attach` for an op with one input and one output.
Tensor attach_unary(const Tensor& output, const Tensor& input,
                    std::function<Tensor(const Tensor&)> derivative, const char* op = "a hand-written op");

/// Attaches an op that has derivatives of any order. `derivative` returns the cotangent of one input. It must
/// use only differentiable ops, on the inputs as they were given and on `Pullback::linked(output)`.
Tensor attach_general(const char* op, const Tensor& output, const std::vector<Tensor>& inputs,
                      std::function<Tensor(const Pullback&, int input)> derivative);
/// Returns a window of x that has derivatives of any order.
Tensor attach_window(const Tensor& x, Window window);

}  // namespace acerlab
