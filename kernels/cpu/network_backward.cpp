// NetworkBackward (kernels/network.h) on the CPU. Identical rows are backpropagated once, with the sum of
// their cotangents (loss gradients). An inactive ReLU blocks every channel, so up to three channels share
// products that skip the inactive units.
#include "kernels/cpu/columns.h"
#include "kernels/probe.h"

namespace acerlab::kernels {
namespace {

using cpu::Channels;
using cpu::kMaskedChannels;
using cpu::kMaskRows;
using cpu::MaskedProduct;
using cpu::padded;
using cpu::Scratch;

/// A dense layer's scratch memory. Wide trunk layers need none.
struct DenseScratch {
  Matrix<float> back;      ///< the weights as [out, in]
  Matrix<float> gradient;  ///< the transposed gradient, [channels × out, in], if it is summed that way
};

/// Up to kMaskRows distinct rows, with a layer's inputs `x` and the first channel of their cotangents `dx`.
struct Block : RowTile {
  int channels;
  Matrix<const float> x;
  Matrix<float> dx;
};

class Backward {
 public:
  Backward(const Topology& net, int max_cells, int rows, Scratch& scratch)
      : net_(net),
        tile_rows_(cpu::tile_rows(net, max_cells)),
        // The extra row and columns avoid cache-set conflicts between channels, and between rows 2ⁿ wide.
        inner_(scratch.matrix(kMaskedChannels * (tile_rows_ + 1), net.hidden_cols() + Layer::kAlignment)),
        summed_(scratch.matrix(kMaskedChannels * kMaskRows, widest_head() + Layer::kAlignment)),
        by_row_{scratch.take<std::uint64_t>(kMaskRows * words()), words()},
        by_unit_(scratch.take<std::uint64_t>(64 * words())),
        columns_(net.trunk[0].in, scratch),
        dense_inputs_(net, max_cells, rows, scratch) {
    for (int i = 0; i < net.dense_count(); ++i) {
      const Layer& layer = net.dense(i);
      if (is_head(i) || goes_by_outputs(i))
        dense_[i] = {scratch.matrix(layer.out, layer.in),
                     scratch.matrix((goes_by_outputs(i) ? kMaskedChannels : 1) * layer.out, layer.in)};
    }
  }

  void run(const NetworkBackward& op, int learner) {
    op_ = &op;
    for (int i = 0; i < net_.dense_count(); ++i) {
      const Layer& layer = net_.dense(i);
      if (!goes_by_outputs(i) && !op.takes_cells(i)) continue;
      std::fill(dense_[i].back.data, dense_[i].back.at(layer.out), 0.0F);
      cpu::pack(layer.out, layer.in, layer.weights(op.weights.row(learner, 0)).transposed(), dense_[i].back);
    }
    const cpu::DuplicateRows duplicates(op.input_index.row(learner, 0), op.cells.rows);
    const int kinds = duplicates.kinds_in(op.cells.live_rows(learner));
    for (int channel = 0; channel < op.gradient.channels; channel += kMaskedChannels) {
      channels_ = std::min(kMaskedChannels, op.gradient.channels - channel);
      const RowTile all{learner, channel};
      for (int c = 0; c < channels_; ++c) std::fill_n(gradient(all, c), op.gradient.cols, 0.0F);
      for_each_transposed(all, [](const Layer& layer, Matrix<float> sums, float* /*gradient*/) {
        std::fill(sums.data, sums.at(layer.out), 0.0F);
      });
      for (int first = 0; first < kinds; first += tile_rows_) {
        const RowTile tile{learner, channel, first, std::min(tile_rows_, kinds - first)};
        for (int row = 0; row < tile.rows; row += kMaskRows)
          through_heads(duplicates, block_of(tile, row, net_.depth - 1));
        for (int i = net_.depth - 1; i > 0; --i) through_layer(tile, i);
        through_first(duplicates, tile);
      }
      for_each_transposed(all, [](const Layer& layer, Matrix<float> sums, float* own) {
        cpu::pack(layer.in, layer.out, sums.read().transposed(), layer.weights(own));
      });
    }
  }

 private:
  bool is_head(int dense) const { return dense >= net_.depth - 1; }
  bool goes_by_outputs(int dense) const {
    constexpr int kShortHead = 64;
    return is_head(dense) ? net_.dense(dense).out <= kShortHead : !cpu::is_wide(net_.dense(dense));
  }
  int widest_head() const {
    int width = 1;
    for (int i = 0; i < net_.head_count; ++i) width = std::max(width, net_.heads[i].out);
    return width;
  }

  /// Returns the number of words in a mask that has a bit for each hidden unit.
  int words() const { return ceil_div(net_.hidden_cols(), 64); }

  // In these functions, channel `c` is relative to `tile.channel`.
  float* gradient(const RowTile& tile, int c) const {
    return op_->gradient.row(tile.learner, 0, tile.channel + c);
  }
  Matrix<float> cotangents(int layer, int c) const {
    return net_.output(inner_.from(c * (tile_rows_ + 1)), layer);
  }
  std::int64_t channel_stride() const { return (tile_rows_ + 1) * inner_.row_stride; }
  Matrix<const float> hidden(const RowTile& tile, int layer) const {
    return net_.output(matrix(op_->hidden, tile.learner).from(tile.first), layer);
  }

  /// Visits each gradient that is accumulated transposed, as [out, in].
  template <class Visit>
  void for_each_transposed(const RowTile& tile, Visit visit) const {
    for (int i = 0; i < net_.dense_count(); ++i) {
      const int count = goes_by_outputs(i) ? channels_ : tile.channel == 0 && op_->takes_cells(i) ? 1 : 0;
      for (int c = 0; c < count; ++c)
        visit(net_.dense(i), dense_[i].gradient.from(c * net_.dense(i).out), gradient(tile, c));
    }
  }

  /// Returns the block that starts at row `first` of a tile, with the inputs of the given dense layer.
  Block block_of(const RowTile& tile, int first, int dense) const {
    const int below = std::min(dense, net_.depth - 1);
    return {{tile.learner, tile.channel, tile.first + first, std::min(kMaskRows, tile.rows - first)},
            channels_,
            hidden(tile, below).from(first),
            cotangents(below, 0).from(first)};
  }

  /// Accumulates all heads into `dx`. If the first head covers the whole block, it overwrites `dx` instead.
  void through_heads(const cpu::DuplicateRows& duplicates, const Block& block) const {
    const Block first = part_of(duplicates, block, 0);
    const bool covers =
        goes_by_outputs(net_.depth - 1) && first.rows == block.rows && first.channels == channels_;
    for (int c = 0; !covers && c < channels_; ++c)
      cpu::clear(block.rows, net_.heads[0].in, block.dx.from(c * (tile_rows_ + 1)));
    for (int i = 0; i < net_.head_count; ++i) {
      through_head(duplicates, part_of(duplicates, block, i), i, i > 0 || !covers);
      if (block.channel == 0 && op_->head_cells[i]) through_cells(duplicates, block, i);
    }
  }

  template <class T>
  int live_rows(const In<T>& head, int learner) const {
    return std::min(head.live_rows(learner), op_->cells.live_rows(learner));
  }
  /// Restricts a block to the rows and channels for which head i has cotangents.
  Block part_of(const cpu::DuplicateRows& duplicates, Block block, int i) const {
    block.channels = std::min(channels_, op_->heads[i].channels - block.channel);
    if (block.channels <= 0) return {};
    block.rows =
        std::min(block.rows, duplicates.kinds_in(live_rows(op_->heads[i], block.learner)) - block.first);
    return block;
  }

  void through_head(const cpu::DuplicateRows& duplicates, const Block& block, int i, bool adds) const {
    if (block.rows <= 0) return;
    const Layer& layer = net_.heads[i];
    const In<float>& head = op_->heads[i];
    const int live = live_rows(head, block.learner);
    for (int c = 0; c < block.channels; ++c) {
      const Probe probe("duplicate rows");
      const Matrix<float> dy = summed_.from(c * kMaskRows);
      cpu::sum_lists(block.rows, layer.out, duplicates.firsts() + block.first, duplicates.nexts(), live,
                     matrix(head, block.learner, block.channel + c), dy);
      cpu::add_rows(block.rows, padded(layer.out), dy.read(), layer.biases(gradient(block, c)).data);
    }
    const Channels dy{summed_.read(), block.channels, kMaskRows * summed_.row_stride};
    const int dense = net_.depth - 1 + i;
    goes_by_outputs(dense) ? by_outputs(block, dense, dy, dy, adds) : by_inputs(block, layer, dy);
  }

  /// Backpropagates a layer, skipping outputs that are zero in all of `on`: inactive units or masked actions.
  void by_outputs(const Block& block, int dense, const Channels& dy, const Channels& on, bool adds) const {
    const Layer& layer = net_.dense(dense);
    const DenseScratch& own = dense_[dense];
    probed("input cotangents", [&] {
      cpu::mask_nonzero(block.rows, layer.out, on, by_row_, by_unit_);
      cpu::multiply(MaskedProduct{block.rows, padded(layer.in), by_row_.read(), ceil_div(layer.out, 64), dy,
                                  own.back.read(), block.dx, channel_stride(), adds, block.x});
    });
    const Probe probe("weight gradients");
    cpu::multiply(MaskedProduct{layer.out,
                                padded(layer.in),
                                {by_unit_, 1},
                                1,
                                {dy.first.transposed(), dy.count, dy.stride},
                                block.x,
                                own.gradient,
                                layer.out * own.gradient.row_stride,
                                true});
  }

  /// Backpropagates a layer, skipping inactive inputs. This is faster for a head with many outputs.
  void by_inputs(const Block& block, const Layer& layer, const Channels& dy) const {
    probed("input cotangents", [&] {
      cpu::mask_nonzero(block.rows, layer.in, {block.x}, by_row_, by_unit_);
      cpu::multiply_masked_out(
          {block.rows, layer.in, by_row_.read(), ceil_div(layer.in, 64), dy,
           layer.weights(op_->weights.row(block.learner, 0)), block.dx, channel_stride()},
          padded(layer.out));
    });
    const Probe probe("weight gradients");
    for (int c = 0; c < dy.count; ++c)
      cpu::multiply(MaskedProduct{layer.in,
                                  padded(layer.out),
                                  {by_unit_, 1},
                                  1,
                                  {block.x.transposed()},
                                  dy.first.from(c * kMaskRows),
                                  layer.weights(gradient(block, c)),
                                  0,
                                  true});
  }

  void through_cells(const cpu::DuplicateRows& duplicates, const Block& block, int i) const {
    const Probe probe("weight gradients");
    const Layer& layer = net_.heads[i];
    const DenseScratch& own = dense_[net_.depth - 1 + i];
    const Matrix<const Cell> cells = matrix(op_->head_cells[i], block.learner);
    const int live = live_rows(op_->head_cells[i], block.learner);
    float* const biases = layer.biases(gradient(block, 0)).data;
    for (int kind = 0; kind < block.rows; ++kind) {
      for (int row = duplicates.firsts()[block.first + kind]; row < live; row = duplicates.nexts()[row]) {
        const auto [output, dy] = *cells.at(row);
        cpu::through_output(padded(layer.in), dy, block.x.at(kind), own.back.at(output), block.dx.at(kind),
                            own.gradient.at(output));
        biases[output] += dy;
      }
    }
  }

  /// Backpropagates from the outputs of trunk layer i to its weights and its inputs.
  void through_layer(const RowTile& tile, int i) const {
    if (!goes_by_outputs(i - 1)) return through_wide(tile, i);
    for (int first = 0; first < tile.rows; first += kMaskRows)
      by_outputs(block_of(tile, first, i - 1), i - 1,
                 {cotangents(i, 0).from(first).read(), channels_, channel_stride()},
                 {hidden(tile, i).from(first)}, false);
    add_biases(tile, i);
  }

  void through_wide(const RowTile& tile, int i) const {
    const Layer& layer = net_.trunk[i];
    const Matrix<const float> x = hidden(tile, i - 1),
                              back = layer.weights(op_->weights.row(tile.learner, 0)).transposed();
    for (int c = 0; c < channels_; ++c) {
      const Matrix<const float> dy = cotangents(i, c).read();
      const Matrix<float> dx = cotangents(i - 1, c);
      probed("input cotangents", [&] {
        cpu::multiply(Product{tile.rows, layer.in, layer.out, dy, back, dx, {}, false, x});
      });
      for (int row = 0; row < tile.rows; ++row)
        std::fill(dx.at(row, layer.in), dx.at(row, padded(layer.in)), 0.0F);
      probed("weight gradients", [&] { add_weight_gradient(tile, i, c, x); });
    }
    add_biases(tile, i);
  }

  void through_first(const cpu::DuplicateRows& duplicates, const RowTile& tile) {
    const Probe probe("sparse gradient");
    const Layer& layer = net_.trunk[0];
    const SparseMatrix sparse{matrix(op_->cells, tile.learner), matrix(op_->counts, tile.learner)};
    const int* const picked = duplicates.firsts() + tile.first;
    if (const Matrix<const float> x = dense_inputs_.of(*op_, duplicates, tile)) {
      for (int c = 0; c < channels_; ++c) add_weight_gradient(tile, 0, c, x);
    } else {
      for (int first = 0; first < tile.rows; first += kMaskRows) {
        columns_.take(std::min(kMaskRows, tile.rows - first), sparse, picked + first);
        for (int c = 0; c < channels_; ++c)
          columns_.add_product(layer.out, cotangents(0, c).from(first).read(),
                               layer.weights(gradient(tile, c)));
      }
    }
    add_biases(tile, 0);
  }

  /// Adds xᵀ·dy to the weight gradient of trunk layer i, as one dense product.
  void add_weight_gradient(const RowTile& tile, int i, int c, Matrix<const float> x) const {
    const Layer& layer = net_.trunk[i];
    const Matrix<float> weights = layer.weights(gradient(tile, c));
    cpu::multiply(Product{layer.in, padded(layer.out), tile.rows, x.transposed(), cotangents(i, c).read(),
                          weights, weights.read()});
  }

  void add_biases(const RowTile& tile, int i) const {
    const Layer& layer = net_.trunk[i];
    for (int c = 0; c < channels_; ++c)
      cpu::add_rows(tile.rows, padded(layer.out), cotangents(i, c).read(),
                    layer.biases(gradient(tile, c)).data);
  }

  const Topology& net_;
  const NetworkBackward* op_ = nullptr;
  int tile_rows_;
  int channels_ = 0;      // the number of channels in the current pass
  Matrix<float> inner_;   // the cotangents of a tile's hidden values, one channel after another
  Matrix<float> summed_;  // a head's cotangents, summed over each set of identical rows
  Matrix<std::uint64_t> by_row_;
  std::uint64_t* by_unit_;
  cpu::Columns columns_;
  cpu::DenseInputs dense_inputs_;
  std::array<DenseScratch, Topology::kMaxDepth + Topology::kMaxHeads> dense_;
};

}  // namespace

NetworkBackward::Plan NetworkBackward::plan_on_cpu(const NetworkBatch& batch, int /*channels*/) {
  Scratch counter(nullptr);
  const Backward layout(batch.net, batch.max_cells, batch.rows, counter);
  return {
      .scratch = {.rows = static_cast<int>(counter.floats() / Layer::kAlignment), .cols = Layer::kAlignment}};
}

void NetworkBackward::on_cpu() const {
  Scratch memory(scratch.data);
  Backward backward(net, cells.cols, cells.rows, memory);
  for (int learner = 0; learner < gradient.learners; ++learner) backward.run(*this, learner);
}

}  // namespace acerlab::kernels
