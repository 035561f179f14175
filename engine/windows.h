// A window is a part of a tensor, such as a slice. Its gradient is zero outside that part, so autodiff
// collects the gradients of all of a tensor's windows, and writes each into its own place in one result.
#pragma once

#include <functional>
#include <vector>

#include "engine/layout.h"

namespace acerlab {

/// Returns a non-differentiable view, in which no element appears twice, of any tensor of one shape. The
/// tensor may have any strides and any number of channels.
using Window = std::function<Tensor(const Tensor& whole)>;

struct Piece {
  Window window;  ///< if this is empty, the piece covers the whole tensor
  Tensor values;  ///< they broadcast to the window, except that missing channels count as zeros
};

/// Returns the sum of the pieces, each placed in its window of a tensor of zeros. It is differentiable.
Tensor assemble(const Layout& layout, const std::vector<Piece>& pieces);

}  // namespace acerlab
