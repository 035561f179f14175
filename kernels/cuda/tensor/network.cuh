// Helpers shared by the tensor-core kernels of kernels/network.h (see docs/kernels.md). A fragment is a 16 ×
// 16 block of a matrix (fragment.cuh), and a cotangent is the gradient of the loss at an activation.
#pragma once

#include "kernels/cuda/tensor/tile.cuh"
#include "kernels/network.h"

namespace acerlab::kernels::cuda::tensor {

/// A *span* is the part of a layer's columns that one block computes. It is at most this many fragments wide.
inline constexpr int kSpan = 5;
/// The maximum width, in fragments, of a narrow network's second layer.
inline constexpr int kNarrow = 4;

/// Returns whether the network is *narrow*: two hidden layers, the second of at most 64 units. A warp then
/// keeps its rows of the second in registers, and recomputes the first's cotangents instead of storing them.
ACERLAB_HD inline bool is_narrow(const Topology& net) {
  return net.depth == 2 && net.trunk[1].out <= kNarrow * kFragment;
}

/// These two functions split a layer's columns into spans of nearly equal width.
ACERLAB_HD inline int spans_in(int cols) { return ceil_div(cols, kSpan * kFragment); }
ACERLAB_HD inline int span_cols(int cols) { return ceil_div(fragments_in(cols), spans_in(cols)) * kFragment; }

/// The layers that read the same inputs: trunk layer `index`, or all the heads if `index` is `net.depth`.
struct Level {
  ACERLAB_HD bool is_heads() const { return index == net.depth; }
  ACERLAB_HD int size() const { return is_heads() ? net.head_count : 1; }
  ACERLAB_HD const Layer& operator[](int i) const { return is_heads() ? net.heads[i] : net.trunk[index]; }

  /// Returns the total width of the level's layers, in fragments.
  ACERLAB_HD int fragments() const {
    int count = 0;
    for (int i = 0; i < size(); ++i) count += fragments_in((*this)[i].out);
    return count;
  }
  struct Column {
    int layer, col;
  };
  /// Returns the layer and column at which the level's given fragment starts.
  __device__ Column column(int fragment) const {
    int i = 0;
    for (; fragment >= fragments_in((*this)[i].out); ++i) fragment -= fragments_in((*this)[i].out);
    return {i, fragment * kFragment};
  }

  const Topology& net;
  int index;
};

/// Returns a layer's weights without its biases. The padding is zeros, so it can be copied with them.
__device__ inline Window weights_of(const Layer& layer, const float* flat) {
  return window(layer.weights(flat), layer.in, layer.stride());
}

/// A learner's two rows of NetworkForward::input_index. Row 0 lists the inputs that the batch uses, then the
/// bias (numbered after the last input), then the unused inputs. Row 1 is the inverse permutation.
struct InputOrder {
  template <class T>
  __device__ InputOrder(const View<T>& view, int learner)
      : inputs(view.row(learner, 0)), places(view.row(learner, 1)), in_use(places[view.cols - 1]) {}

  const int* inputs;  ///< row 0
  const int* places;  ///< row 1
  int in_use;
};

/// Returns this block's tile, which may have no live rows. blockIdx.x counts spans fastest, then channels,
/// then tiles of rows, so that blocks that read the same rows run together and find them in L2.
__device__ inline RowTile own_tile(int spans, int channels, const In<Cell>& cells) {
  const int learner = static_cast<int>(blockIdx.y);
  const int index = static_cast<int>(blockIdx.x) / spans;
  const int first = index / channels * kTileRows;
  return {learner, index % channels, first, std::min(cells.live_rows(learner) - first, int{kTileRows})};
}
inline dim3 tile_grid(int spans, int channels, const In<Cell>& cells) {
  return {static_cast<unsigned>(spans * channels * ceil_div(cells.rows, kTileRows)),
          static_cast<unsigned>(cells.learners)};
}

/// Returns the rows of a tile that one warp owns, which may be none.
__device__ inline RowTile warp_rows(const RowTile& tile, int warp) {
  const int skipped = warp * kWarpRows;
  return {tile.learner, tile.channel, tile.first + skipped, std::min(tile.rows - skipped, int{kWarpRows})};
}

/// The cotangent of a layer's outputs, as dense rows or as one Cell per row.
struct Cotangent {
  __device__ static Cotangent of(const NetworkBackward& op, const Level& level, int i, const RowTile& tile) {
    const int cols = level[i].out;
    if (!level.is_heads()) return {window(op.net.output(tile.of(op.inner), level.index), tile.rows, cols)};
    if (!op.head_cells[i]) return {window(tile.of(op.heads[i]), tile.rows_of(op.heads[i]), cols)};
    const Matrix<const Cell> cells = tile.of(op.head_cells[i]);
    return {{nullptr, static_cast<unsigned>(cells.row_stride), tile.rows_of(op.head_cells[i]), cols},
            cells.data};
  }

  /// Fills a strip, starting from this row and column. The whole warp must call it.
  template <class AnyStrip>
  __device__ __forceinline__ void copy_to(const AnyStrip& strip, int row, int col) const {
    if (cells == nullptr)
      return Window{dense.data, dense.stride, dense.rows, dense.cols}.from(row, col).copy_to(strip);
    OneCellRows{cells + row * dense.stride, dense.stride, dense.rows - row, col}.copy_to(strip);
  }

  Window dense;  ///< if `cells` is set, this gives only the stride and the sizes
  const Cell* cells = nullptr;
};

/// Returns how many Operands, up to `most`, a block can hold while two blocks fit on a multiprocessor. One
/// block then multiplies while the other waits for memory.
inline int steps_that_fit(Stream stream, int most) {
  return std::min(most, static_cast<int>(limits(stream).shared_bytes(2) / sizeof(Operands<kSpan>)));
}

/// Returns whether the tensor-core kernels should run this batch (docs/kernels.md). They need every row of
/// weights, hidden values and heads to be aligned to 16 bytes and padded to a multiple of four floats.
bool supports(Stream stream, const NetworkBatch& batch);
/// Plans the backward pass, except for the plan's `inner`, which the caller sets.
NetworkBackward::Plan plan_backward(Stream stream, const NetworkBatch& batch, int channels);
void forward(Stream stream, const NetworkForward& op);
/// Writes the hidden layers' cotangents to `op.inner`, from the last layer down to `lowest`.
void pull_back(Stream stream, const NetworkBackward& op, int lowest);
void backward(Stream stream, const NetworkBackward& op);

}  // namespace acerlab::kernels::cuda::tensor
