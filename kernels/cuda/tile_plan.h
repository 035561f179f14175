// The plan by which a thread block takes a tile of rows through the network of kernels/shared_network.h: the
// shared-memory layout of the activations, and the list of products that compute them. The kernels loop over
// that list, since separate code for each product would overflow the instruction cache.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/divisor.h"
#include "kernels/shared_network.h"

namespace acerlab::kernels::cuda {

/// A matrix in shared memory, with rows aligned and zero-padded to 16 bytes. Offset and stride count floats.
struct Region {
  ACERLAB_HD explicit operator bool() const { return offset >= 0; }
  ACERLAB_HD int at(int row, int col = 0) const { return offset + row * stride + col; }

  int offset = -1, stride = 0;
};

struct TileStep {
  enum class Kind : std::uint8_t {
    /// out = a·b + biases + addend, then the ReLU or the gate. In the forward pass `b` is a layer's weights.
    kProduct,
    /// out += aᵀ·b, where `out` is in the gradient. The biases, if any, receive the sum of b's rows.
    kGradient,
    /// Each row of `out` is the sum of the `height` rows of `a` that belong to its nodes.
    kSumOverNodes,
  };

  Kind kind = Kind::kProduct;
  bool relu = false;
  bool shares_block = false;  ///< whether another step runs concurrently with this one
  bool waits = false;         ///< whether a barrier follows it
  int height = 1;             ///< the rows of `a` for each row of the tile: 1, or the number of nodes
  int inputs = 0;             ///< the columns of `a`
  int fours = 0;              ///< the columns of `b`, in groups of four
  Divisor by_fours;
  Region a, b, out;
  Region addend;  ///< optional; row r of `out` adds row r / addend_height of this
  Divisor addend_height;
  Region gate;      ///< optional: `out` is zero where this is not positive
  int biases = -1;  ///< the biases' offset in the weights or the gradient, or −1 for none
};

struct TilePlan {
  TilePlan() = default;
  /// Plans tiles of up to `tile_rows` rows. If `backward` is false, it plans only the forward pass.
  TilePlan(const SharedTopology& net, int tile_rows, bool backward);

  int rows = 0;
  int size = 0;  ///< the size of the shared-memory workspace, in floats
  Divisor by_node_cells;
  // The network's inputs and outputs. The node regions have one row per node of each row of the tile.
  Region global_x, node_x, global_out, node_out;
  std::array<TileStep, 6> forward_steps;

  /// A layer whose weights the backward pass needs as [out, in].
  struct Transposed {
    Layer layer;
    Region to;
  };
  std::array<Transposed, 4> transposed;
  Region ones;  ///< four 1s, which act as the input that a bias multiplies
  std::array<TileStep, 11> backward_steps;
};

}  // namespace acerlab::kernels::cuda
