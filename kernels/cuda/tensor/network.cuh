// What the network's kernels for the tensor cores share. docs/kernels.md is their guide.
#pragma once

#include "kernels/cuda/tensor/tile.cuh"
#include "kernels/network.h"

namespace acerlab::kernels::cuda::tensor {

/// A block of the forward or backward pass takes up to so many fragments of a layer's columns: a span.
inline constexpr int kSpan = 5;
/// The most fragments in a second layer that is narrow.
inline constexpr int kNarrow = 4;

/// Whether the trunk is two layers, of which the second is narrow, as the thesis' is. A warp can then keep
/// its rows of the second in registers, and values of the first are cheaper to compute again than to store.
ACERLAB_HD inline bool is_narrow(const Topology& net) {
  return net.depth == 2 && net.trunk[1].out <= kNarrow * kFragment;
}

/// A layer's spans are about equal.
ACERLAB_HD inline int spans_in(int cols) { return ceil_div(cols, kSpan * kFragment); }
ACERLAB_HD inline int span_cols(int cols) { return ceil_div(fragments_in(cols), spans_in(cols)) * kFragment; }

/// The layers that read the same values: one of the trunk, or at the level `depth` all the heads.
struct Level {
  ACERLAB_HD bool is_heads() const { return index == net.depth; }
  ACERLAB_HD int size() const { return is_heads() ? net.head_count : 1; }
  ACERLAB_HD const Layer& operator[](int i) const { return is_heads() ? net.heads[i] : net.trunk[index]; }

  /// The fragments of columns in all its layers together.
  ACERLAB_HD int fragments() const {
    int count = 0;
    for (int i = 0; i < size(); ++i) count += fragments_in((*this)[i].out);
    return count;
  }
  struct Column {
    int layer, col;
  };
  /// Where one of those starts.
  __device__ Column column(int fragment) const {
    int i = 0;
    for (; fragment >= fragments_in((*this)[i].out); ++i) fragment -= fragments_in((*this)[i].out);
    return {i, fragment * kFragment};
  }

  const Topology& net;
  int index;
};

/// A layer's weights without its biases. Their padding is zeros, so it can be copied with them.
__device__ inline Window weights_of(const Layer& layer, const float* flat) {
  return window(layer.weights(flat), layer.in, layer.stride());
}

/// A learner's two rows of NetworkForward::input_index. Row 0 lists the inputs that the batch uses, then the
/// bias's, which is numbered last, and then the others. Row 1 has each input's place in row 0.
struct InputOrder {
  template <class T>
  __device__ InputOrder(const View<T>& view, int learner)
      : inputs(view.row(learner, 0)), places(view.row(learner, 1)), in_use(places[view.cols - 1]) {}

  const int* inputs;  ///< by place: those in use, the bias's, and then the others
  const int* places;  ///< by input
  int in_use;
};

/// The tile of a block in a grid whose x counts, from the fastest: `spans`, channels, and tiles of rows. So
/// blocks that read the same rows run together and find them in L2. It may have no live rows.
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

/// The rows of a tile that a warp owns. It may have none.
__device__ inline RowTile warp_rows(const RowTile& tile, int warp) {
  const int skipped = warp * kWarpRows;
  return {tile.learner, tile.channel, tile.first + skipped, std::min(tile.rows - skipped, int{kWarpRows})};
}

/// The cotangent of a layer's outputs, as dense rows or as a Cell a row.
struct Cotangent {
  /// Of the layer `i` of a level.
  __device__ static Cotangent of(const NetworkBackward& op, const Level& level, int i, const RowTile& tile) {
    const int cols = level[i].out;
    if (!level.is_heads()) return {window(op.net.output(tile.of(op.inner), level.index), tile.rows, cols)};
    if (!op.head_cells[i]) return {window(tile.of(op.heads[i]), tile.rows_of(op.heads[i]), cols)};
    const Matrix<const Cell> cells = tile.of(op.head_cells[i]);
    return {{nullptr, static_cast<unsigned>(cells.row_stride), tile.rows_of(op.head_cells[i]), cols},
            cells.data};
  }

  /// Fills a strip, from this row and column on. A warp calls it together.
  template <class AnyStrip>
  __device__ __forceinline__ void copy_to(const AnyStrip& strip, int row, int col) const {
    if (cells == nullptr)
      return Window{dense.data, dense.stride, dense.rows, dense.cols}.from(row, col).copy_to(strip);
    OneCellRows{cells + row * dense.stride, dense.stride, dense.rows - row, col}.copy_to(strip);
  }

  Window dense;  ///< with cells it gives only their stride and the sizes
  const Cell* cells = nullptr;
};

/// How many steps of depth a block may hold at once, up to `most`, so that another fits beside it. One then
/// multiplies while the other waits for memory.
inline int steps_that_fit(Stream stream, int most) {
  return std::min(most, static_cast<int>(limits(stream).shared_bytes(2) / sizeof(Operands<kSpan>)));
}

// The launchers.
/// Whether the tensor cores should take the batch (docs/kernels.md). There every row of weights, hidden
/// values and heads must start on 16 bytes, and have capacity for a multiple of four floats.
bool supports(Stream stream, const NetworkBatch& batch);
/// Plans all of the backward pass but `inner`.
NetworkBackward::Plan plan_backward(Stream stream, const NetworkBatch& batch, int channels);
void forward(Stream stream, const NetworkForward& op);
/// Fills `op.inner`, from the last layer down to `lowest`.
void pull_back(Stream stream, const NetworkBackward& op, int lowest);
void backward(Stream stream, const NetworkBackward& op);

}  // namespace acerlab::kernels::cuda::tensor
