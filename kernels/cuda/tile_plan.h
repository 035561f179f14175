// How a block of a GPU takes a tile of rows through the shared network: where the activations lie in its
// shared memory, and the list of products that compute them. The kernels loop over that list, since a copy of
// the code for each product would outgrow the instruction cache.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/shared_network.h"

namespace acerlab::kernels::cuda {

/// Divides by multiplying. It is exact while dividend × divisor is below 2³¹.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int divisor) : factor_(((1U << 31U) - 1) / divisor + 1) {}
  ACERLAB_HD int divide(int dividend) const {
    return static_cast<int>(std::uint64_t{static_cast<unsigned>(dividend)} * factor_ >> 31U);
  }

 private:
  unsigned factor_ = 1U << 31U;
};

/// A matrix whose rows start on 16 bytes and are padded with zeros to that. Both numbers count floats.
struct Region {
  ACERLAB_HD explicit operator bool() const { return offset >= 0; }
  ACERLAB_HD int at(int row, int col = 0) const { return offset + row * stride + col; }

  int offset = -1, stride = 0;
};

/// One step of a pass over a tile.
struct TileStep {
  enum class Kind : std::uint8_t {
    /// out = a·b + biases + addend, then the ReLU or the gate. In the forward pass `b` is among the weights.
    kProduct,
    /// out += aᵀ·b, where `out` is in the gradient. If there are biases, b's sum is added to them.
    kGradient,
    /// A row of `out` is the sum of the rows of `a` that belong to its nodes.
    kSumOverNodes,
  };

  Kind kind = Kind::kProduct;
  bool relu = false;
  bool shares_block = false;  ///< with another step, which runs beside it
  bool waits = false;         ///< whether a barrier follows it
  int height = 1;             ///< the rows of `a` for each row of the tile: 1, or the number of nodes
  int inputs = 0;             ///< the columns of `a`
  int fours = 0;              ///< the columns of `b`, in fours
  Divisor by_fours;
  Region a, b, out;
  Region addend;  ///< optional; so many consecutive rows of `out` share one of its rows:
  Divisor addend_height;
  Region gate;      ///< optional: `out` is zero where this is not positive
  int biases = -1;  ///< their offset among the weights or in the gradient, if there are any
};

struct TilePlan {
  TilePlan() = default;
  /// For tiles of up to `tile_rows`. Without `backward` it has only the forward pass.
  TilePlan(const SharedTopology& net, int tile_rows, bool backward);

  int rows = 0;
  int size = 0;  ///< of the workspace, in floats
  Divisor by_node_cells;
  // Those of the nodes have a row for each node of each row.
  Region global_x, node_x, global_out, node_out;
  std::array<TileStep, 6> forward_steps;

  /// A layer whose weights the backward pass needs as [out, in].
  struct Transposed {
    Layer layer;
    Region to;
  };
  std::array<Transposed, 4> transposed;
  Region ones;  ///< four of them, which stand for the input that a bias multiplies
  std::array<TileStep, 11> backward_steps;
};

}  // namespace acerlab::kernels::cuda
