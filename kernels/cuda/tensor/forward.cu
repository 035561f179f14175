// NetworkForward on tensor cores; network.cuh defines the terms. A batch typically uses under half of the
// inputs, so those are renumbered and expanded in shared memory, and the first layer is a dense product.
#include "kernels/cuda/tensor/network.cuh"
#include "kernels/probe.h"

namespace acerlab::kernels {
namespace cuda::tensor {

inline constexpr int kOrderThreads = 512;
/// The most 16-deep steps of a product in shared memory at once. A GPU with less shared memory than an H100
/// uses fewer, so that two blocks still fit on a multiprocessor.
inline constexpr int kDeepest = 8;

// Builds the InputOrder, with one block per learner and one thread per row. The threads mark the inputs in
// use in a bit set in shared memory, and then one warp numbers them. Latency-bound.
__global__ void __launch_bounds__(kOrderThreads)
    order_inputs_kernel(const __grid_constant__ NetworkForward op) {
  ACERLAB_DYNAMIC_SHARED(unsigned, in_use);
  const int learner = static_cast<int>(blockIdx.x);
  const int thread = static_cast<int>(threadIdx.x);
  const int bias = op.net.trunk[0].in;
  for (int word = thread; word <= bias / kWarp; word += kOrderThreads)
    in_use[word] = word == bias / kWarp ? 1U << bias % kWarp : 0;
  __syncthreads();
  for (int row = thread; row < op.cells.live_rows(learner); row += kOrderThreads) {
    const Cell* cells = op.cells.row(learner, row);
    const int count = op.counts(learner, row);
    unsigned word = 0;
    unsigned bits = 0;  // indices are sorted, so one atomic covers all of a row's bits in a word
#pragma unroll 8
    for (int i = 0; i < count; ++i) {
      const unsigned index = __ldg(&cells[i].index);
      if (index / kWarp != word) atomicOr(&in_use[word], bits);
      bits = (index / kWarp == word ? bits : 0) | 1U << index % kWarp;
      word = index / kWarp;
    }
    atomicOr(&in_use[word], bits);
  }
  __syncthreads();
  if (thread >= kWarp) return;
  for (int input = thread, counted = 0; input <= bias; input += kWarp) {
    const unsigned bits = in_use[input / kWarp];
    const int before = counted + __popc(bits & ((1U << thread) - 1));
    const int place = (bits >> thread & 1U) != 0 ? before : bias - (input - before);
    op.input_index.row(learner, 0)[place] = input;
    op.input_index.row(learner, 1)[input] = place;
    counted += __popc(bits);
  }
}

/// Takes a block's tile of rows through the current or the average network. All threads must make each call.
class ForwardBlock {
 public:
  /// `storage` must have capacity for `deep` Operands.
  __device__ ForwardBlock(const NetworkForward& op, const RowTile& tile, Operands<kSpan>* storage, int deep)
      : op_(op),
        warp_(own_warp()),
        tile_(tile),
        own_(warp_rows(tile, warp_)),
        flat_((tile.channel == 0 ? op.weights : op.average).row(tile.learner, 0)),
        storage_(storage),
        deep_(deep) {}

  __device__ const RowTile& own_rows() const { return own_; }

  /// Returns `cols` columns of the first layer from `first`, before the ReLU. `inputs_are_kept` means that an
  /// earlier call left the inputs in shared memory, provided that they all fit.
  __device__ __forceinline__ Tile<kSpan> first_layer(int first, int cols, bool inputs_are_kept) const {
    const Layer& layer = op_.net.trunk[0];
    const InputOrder order(op_.input_index, tile_.learner);
    const SparseWindow x{{own_.of(op_.cells), own_.of(op_.counts)}, order.places, own_.rows};
    Window weights = weights_of(layer, flat_);
    weights.rows = order.in_use;
    weights.row_numbers = order.inputs;
    return product(x, weights.from(0, first), layer.biases(flat_).at(0, first), cols,
                   inputs_are_kept && order.in_use <= deep_ * kFragment);
  }

  /// Like `first_layer`, but for a layer whose inputs are the outputs of trunk layer `below`.
  __device__ __forceinline__ Tile<kSpan> dense_layer(const Layer& layer, int below, int first,
                                                     int cols) const {
    const Window x = window(op_.net.output(own_.of(op_.hidden), below), own_.rows, layer.in);
    return product(x, weights_of(layer, flat_).from(0, first), layer.biases(flat_).at(0, first), cols, false);
  }

  /// Runs both layers of a narrow trunk. Each span of the first feeds the second directly from registers.
  /// Only the backward pass reads hidden values, so the average network's are never stored.
  __device__ __forceinline__ Tile<kNarrow> narrow_trunk() const {
    const Layer& second = op_.net.trunk[1];
    const int kept_rows = tile_.channel == 0 ? own_.rows : 0;
    const int span = span_cols(second.in);
    // If they fit, the second layer's weights overwrite only the first's weights, so the inputs are kept.
    const bool keeps_inputs = deep_ >= kSpan;
    const int pitch = keeps_inputs ? int{Operands<kSpan>::kPitch} : int{kNarrow};
    Tile<kNarrow> top;
    top.start_from(second.biases(flat_).data, second.out);
#pragma unroll 1
    for (int first = 0; first < second.in; first += span) {
      const int cols = std::min(span, second.in - first);
      Tile<kSpan> below = first_layer(first, cols, keeps_inputs && first > 0);
      __syncthreads();
      copy_weights(weights_of(second, flat_).from(first, 0), fragments_in(cols), fragments_in(second.out),
                   pitch);
      below.rectify();
      below.store(own_.of(op_.hidden).from(0, first), kept_rows, cols);
      await_operands();
      const Reader<kAcross> read;
#pragma unroll
      for (int n = 0; n < kSpan; ++n) {
        if (own_.rows > 0 && n < fragments_in(cols))
          top.add(below.as_left(n), read, storage_->fragments + n * pitch,
                  leading_fragments(fragments_in(second.out)));
      }
    }
    top.rectify();
    top.store(op_.net.top(own_.of(op_.hidden)), kept_rows, second.out);
    return top;
  }

  /// Computes all heads from the last hidden layer, which is in registers, 16 columns at a time.
  __device__ __forceinline__ void narrow_heads(Tile<kNarrow>& top) const {
    const Level heads{op_.net, op_.net.depth};
    constexpr int kAtOnce = 18;  // column fragments per pass; their weights fit in six Operands
    const int at_once = std::min(int{kAtOnce}, deep_ * Operands<kSpan>::kPitch / kNarrow);
    SharedFragment* const weights = storage_->fragments;
    const Reader<kAcross> read;
    LeftPair x[kNarrow];
#pragma unroll
    for (int step = 0; step < kNarrow; ++step) x[step] = top.as_left(step);
#pragma unroll 1
    for (int first = 0, fragments = heads.fragments(); first < fragments; first += at_once) {
      const int count = std::min(at_once, fragments - first);
      __syncthreads();
      for_each_head(first, count, [&](int head, int col, int place, int run) {
        weights_of(heads[head], flat_)
            .from(warp_ * kFragment, col)
            .copy_to(Strip<kAcross, kAtOnce, kNarrow>{&weights[place * kNarrow + warp_], run});
      });
      await_operands();
      for_each_head(first, count, [&](int head, int col, int place, int run) {
        const int rows = own_.rows_of(op_.heads[head]);
        Matrix<float> out = matrix(op_.heads[head], own_.learner, own_.channel).from(own_.first, col);
        const float* bias = heads[head].biases(flat_).at(0, col);
        SharedFragment* own = &weights[place * kNarrow];
#pragma unroll 1
        for (int cols = rows > 0 ? std::min(heads[head].out - col, run * kFragment) : 0; cols > 0;
             cols -= kFragment) {
          Tile<1> y;
          y.start_from(bias, kFragment);
#pragma unroll
          for (int step = 0; step < kNarrow; ++step) y.add(x[step], read, own + step, 1);
          y.store(out, rows, cols);
          out.data += kFragment, bias += kFragment, own += kNarrow;
        }
      });
    }
  }

 private:
  /// Takes `count` fragments, from `first`, of all heads' concatenated columns. Calls `visit(head, first
  /// column, fragment offset, fragment count)` for each head that overlaps them and has rows in the tile.
  template <class Visit>
  __device__ __forceinline__ void for_each_head(int first, int count, Visit visit) const {
#pragma unroll 1
    for (int head = 0, place = -first; head < op_.net.head_count; ++head) {
      const int next = place + fragments_in(op_.net.heads[head].out);
      const int begin = std::max(place, 0);
      const int run = std::min(next, count) - begin;
      if (run > 0 && tile_.rows_of(op_.heads[head]) > 0) visit(head, (begin - place) * kFragment, begin, run);
      place = next;
    }
  }

  /// Copies weights to shared memory, one 16-deep step per warp at a time. Steps are `pitch` fragments apart.
  __device__ __forceinline__ void copy_weights(const Window& weights, int steps, int across,
                                               int pitch) const {
#pragma unroll 1
    for (int step = warp_; step < steps; step += kWarps)
      weights.from(step * kFragment, 0)
          .copy_to(Strip<kAcross, kSpan>{storage_->fragments + step * pitch, across});
  }

  /// Returns bias + x·weights for the warp's rows x. A block alternates between filling its shared memory and
  /// multiplying all of it, while the multiprocessor's other block does the opposite.
  template <class Rows>
  __device__ __forceinline__ Tile<kSpan> product(const Rows& x, const Window& weights, const float* bias,
                                                 int cols, bool x_is_there) const {
    Tile<kSpan> sums;
    sums.start_from(bias, cols);
#pragma unroll 1
    for (int first = 0; first < weights.rows; first += deep_ * kFragment) {
      const int steps = std::min(fragments_in(weights.rows - first), deep_);
      __syncthreads();
      copy_weights(weights.from(first, 0), steps, fragments_in(cols), Operands<kSpan>::kPitch);
#pragma unroll 1
      for (int m = 0; m < kDown && own_.rows > 0 && !x_is_there; ++m)
        x.from(m * kFragment, first)
            .copy_to(Strip<kDepth, kDeepest, Operands<kSpan>::kPitch>{storage_->left() + warp_ * kDown + m,
                                                                      steps});
      await_operands();
      if (own_.rows > 0)
        multiply<kDepth, kAcross>(sums, warp_, storage_, steps, leading_fragments(fragments_in(cols)));
    }
    return sums;
  }

  const NetworkForward& op_;
  int warp_;
  RowTile tile_, own_;
  const float* flat_;
  Operands<kSpan>* storage_;
  int deep_;
};

// One block takes a tile of rows through a whole narrow network, and reads none of its results back.
__global__ void __launch_bounds__(kThreads, 2)
    narrow_forward_kernel(const __grid_constant__ NetworkForward op, int deep) {
  ACERLAB_DYNAMIC_SHARED(Operands<kSpan>, storage);
  const RowTile tile = own_tile(1, op.hidden.channels, op.cells);
  if (tile.rows <= 0) return;
  const ForwardBlock block(op, tile, storage, deep);
  Tile<kNarrow> top = block.narrow_trunk();
  block.narrow_heads(top);
}

// Networks that are not narrow take one launch per Level. One block computes one span of one layer for a tile
// of rows, so that even a single learner's wide layer spreads over the GPU.
template <bool kFirstLayer>
__global__ void __launch_bounds__(kThreads, 2)
    layer_kernel(const __grid_constant__ NetworkForward op, int index, int spans, int deep) {
  ACERLAB_DYNAMIC_SHARED(Operands<kSpan>, storage);
  const Level level{op.net, index};
  const int i = static_cast<int>(blockIdx.z);
  const Layer& layer = level[i];
  RowTile tile = own_tile(spans, op.hidden.channels, op.cells);
  if (level.is_heads()) tile.rows = tile.rows_of(op.heads[i]);
  const int first = static_cast<int>(blockIdx.x) % spans * span_cols(layer.out);
  const int cols = std::min(span_cols(layer.out), layer.out - first);
  if (tile.rows <= 0 || cols <= 0) return;

  const ForwardBlock block(op, tile, storage, deep);
  Tile<kSpan> y =
      kFirstLayer ? block.first_layer(first, cols, false) : block.dense_layer(layer, index - 1, first, cols);
  if (!level.is_heads()) y.rectify();
  const RowTile& own = block.own_rows();
  y.store((level.is_heads() ? own.of(op.heads[i]) : op.net.output(own.of(op.hidden), index)).from(0, first),
          own.rows, cols);
}

void forward(Stream stream, const NetworkForward& op) {
  probed("order inputs", [&] {
    launch(stream,
           {dim3(op.cells.learners), dim3(kOrderThreads),
            sizeof(unsigned) * ceil_div(op.input_index.cols, kWarp)},
           order_inputs_kernel, op);
  });

  const int deep = steps_that_fit(stream, kDeepest);
  const auto grid = [&](int spans, int layers) {
    Grid made{tile_grid(spans, op.hidden.channels, op.cells), dim3(kThreads), deep * sizeof(Operands<kSpan>)};
    made.blocks.z = layers;
    return made;
  };
  const Probe probe("all layers");
  if (is_narrow(op.net)) return launch(stream, grid(1, 1), narrow_forward_kernel, op, deep);
  for (Level level{op.net, 0}; level.index <= op.net.depth; ++level.index) {
    int spans = 0;
    for (int i = 0; i < level.size(); ++i) spans = std::max(spans, spans_in(level[i].out));
    launch(stream, grid(spans, level.size()), level.index == 0 ? layer_kernel<true> : layer_kernel<false>, op,
           level.index, spans, deep);
  }
}

// Tiles of 128 rows are worthwhile only if there are many of them, or if the layers are wide.
bool supports(Stream stream, const NetworkBatch& batch) {
  const auto& [net, learners, rows, max_cells, has_aligned_weights] = batch;
  constexpr int kLeastRows = 64, kWideLayer = 128 * 128;
  constexpr int kMostInputs = 1 << 18;  // each input needs a bit of shared memory
  bool wide = false;
  for (int i = 0; i < net.dense_count(); ++i) {
    const Layer& layer = net.dense(i);
    wide |= std::int64_t{layer.in} * layer.out >= kWideLayer;
    if (std::int64_t{rows} * std::max(net.hidden_cols(), layer.stride()) > INT32_MAX)
      return false;  // Window uses 32-bit offsets
  }
  return stream.tuned() && has_aligned_weights && rows >= kLeastRows &&
         (wide || are_many_rows(learners, rows)) && net.trunk[0].in < kMostInputs &&
         compiled_for(reinterpret_cast<const void*>(narrow_forward_kernel)) >= 80;
}

}  // namespace cuda::tensor

}  // namespace acerlab::kernels
