// Rows that are the same go back once, with the sum of their cotangents. A ReLU that is off passes nothing
// back, in any channel, so up to three channels go together, through products that skip those units.
#include <span>

#include "kernels/cpu/network.h"
#include "kernels/probe.h"

namespace acerlab::kernels {
namespace {

using cpu::kMaskedChannels;
using cpu::kMaskRows;
using cpu::MaskedProduct;
using cpu::padded;

/// Deals out the op's scratch memory in whole cache lines. With none, it only counts.
class Scratch {
 public:
  explicit Scratch(float* memory) : memory_(memory) {}

  template <class T>
  T* take(std::int64_t count) {
    constexpr std::int64_t kLine = Layer::kAlignment * sizeof(float);
    T* const taken = memory_ != nullptr ? reinterpret_cast<T*>(memory_ + floats_) : nullptr;
    floats_ += (count * static_cast<std::int64_t>(sizeof(T)) + kLine - 1) / kLine * Layer::kAlignment;
    return taken;
  }
  Matrix<float> matrix(std::int64_t rows, int cols) {
    const int stride = round_up(cols, Layer::kAlignment);
    return {take<float>(rows * stride), stride};
  }
  std::int64_t floats() const { return floats_; }

 private:
  float* memory_;
  std::int64_t floats_ = 0;
};

/// Up to kMaskRows sparse rows, turned to have a row for each column that they use.
class UsedColumns {
 public:
  UsedColumns(int cols, Scratch& scratch)
      : cols_(cols),
        place_(scratch.take<int>(cols)),
        used_(scratch.take<int>(cols)),
        masks_(scratch.take<std::uint64_t>(cols)),
        values_(scratch.matrix(cols, kMaskRows)) {}

  /// Comes before any other use.
  void reset() {
    std::fill_n(place_, cols_, -1);
    count_ = 0;
  }
  void clear() {
    while (count_ > 0) place_[used_[--count_]] = -1;
  }
  void add(int row, Cell cell) {
    int& place = place_[cell.index];
    if (place < 0) {
      used_[place = count_++] = cell.index;
      masks_[place] = 0;
    }
    float& value = values_.at(place)[row];
    value = (masks_[place] >> row & 1U) != 0 ? value + cell.value : cell.value;
    masks_[place] |= std::uint64_t{1} << row;
  }
  /// out += thisᵀ·b
  void add_product(int cols, Matrix<const float> b, Matrix<float> out) const {
    cpu::multiply(MaskedProduct{
        1, count_, padded(cols), {masks_, 1}, 1, values_.read(), b, out, 0, 0, true, {}, used_});
  }

 private:
  int cols_, count_ = 0;
  int *place_, *used_;
  std::uint64_t* masks_;
  Matrix<float> values_;
};

/// A dense layer's scratch memory. A wide one of the trunk needs none.
struct DenseScratch {
  Matrix<float> back;      ///< the weights as [out, in]
  Matrix<float> gradient;  ///< as [channels × out, in], where it is summed that way round
};

class Backward {
 public:
  Backward(const Topology& net, Scratch& scratch)
      : net_(net),
        tile_rows_(cpu::tile_rows(net)),
        // The spare columns keep the rows of a width such as 1,024 out of one set of the cache.
        inner_(scratch.matrix(kMaskedChannels * tile_rows_, net.hidden_cols() + Layer::kAlignment)),
        summed_(scratch.matrix(tile_rows_, widest(net.depth - 1))),
        by_row_{scratch.take<std::uint64_t>(kMaskRows * ceil_div(widest(0), 64)), ceil_div(widest(0), 64)},
        by_unit_(scratch.take<std::uint64_t>(widest(0))),
        columns_(net.trunk[0].in, scratch) {
    for (int i = 0; i < net.dense_count(); ++i) {
      const Layer& layer = net.dense(i);
      if (is_head(i) || !cpu::is_wide(layer))
        dense_[i] = {scratch.matrix(layer.out, layer.in),
                     scratch.matrix((is_head(i) ? 1 : kMaskedChannels) * layer.out, layer.in)};
    }
  }

  void run(const NetworkBackward& op, int learner) {
    op_ = &op;
    columns_.reset();
    for (int i = 0; i < net_.dense_count(); ++i) {
      const Layer& layer = net_.dense(i);
      if (!dense_[i].back) continue;
      std::fill(dense_[i].back.data, dense_[i].back.at(layer.out), 0.0F);
      cpu::pack(layer.out, layer.in, layer.weights(op.weights.row(learner, 0)).transposed(), dense_[i].back);
    }
    const cpu::Twins twins(op.twins.row(learner, 0), op.cells.rows);
    const int kinds = twins.kinds_in(op.cells.live_rows(learner));
    for (int channel = 0; channel < op.gradient.channels; channel += kMaskedChannels) {
      channels_ = std::min(kMaskedChannels, op.gradient.channels - channel);
      const RowTile all{learner, channel};
      for (int c = 0; c < channels_; ++c) std::fill_n(gradient(all, c), op.gradient.cols, 0.0F);
      for_each_transposed(all, [](const Layer& layer, Matrix<float> sums, float* /*gradient*/) {
        std::fill(sums.data, sums.at(layer.out), 0.0F);
      });
      for (int first = 0; first < kinds; first += tile_rows_) {
        const RowTile tile{learner, channel, first, std::min(tile_rows_, kinds - first)};
        for (int c = 0; c < channels_; ++c) through_heads(twins, tile, c);
        for (int i = net_.depth - 1; i > 0; --i)
          dense_[i - 1].back ? through_units(tile, i) : through_wide(tile, i);
        through_first(twins, tile);
      }
      for_each_transposed(all, [](const Layer& layer, Matrix<float> sums, float* own) {
        cpu::pack(layer.in, layer.out, sums.read().transposed(), layer.weights(own));
      });
    }
  }

 private:
  bool is_head(int dense) const { return dense >= net_.depth - 1; }
  /// Of the dense layers from one on.
  int widest(int first) const {
    int width = 1;
    for (int i = first; i < net_.dense_count(); ++i) width = std::max(width, net_.dense(i).out);
    return width;
  }

  // `c` counts the channels from the tile's.
  float* gradient(const RowTile& tile, int c) const {
    return op_->gradient.row(tile.learner, 0, tile.channel + c);
  }
  Matrix<float> cotangents(int layer, int c) const { return net_.output(inner_.from(c * tile_rows_), layer); }
  Matrix<const float> hidden(const RowTile& tile, int layer) const {
    return net_.output(matrix(op_->hidden, tile.learner).from(tile.first), layer);
  }

  /// Visits each gradient that is summed as [out, in].
  template <class Visit>
  void for_each_transposed(const RowTile& tile, Visit visit) const {
    for (int i = 0; i < net_.dense_count(); ++i) {
      const int count = !is_head(i) ? channels_ : tile.channel == 0 && op_->takes_cells(i) ? 1 : 0;
      for (int c = 0; dense_[i].gradient && c < count; ++c)
        visit(net_.dense(i), dense_[i].gradient.from(c * net_.dense(i).out), gradient(tile, c));
    }
  }

  void through_heads(const cpu::Twins& twins, const RowTile& tile, int c) {
    const Matrix<const float> top = hidden(tile, net_.depth - 1);
    cpu::multiply(Product{tile.rows, padded(net_.heads[0].in), 0, top, top, cotangents(net_.depth - 1, c)});
    for (int i = 0; i < net_.head_count; ++i) {
      if (tile.channel + c < op_->heads[i].channels) through_head(twins, tile, c, i);
      if (tile.channel + c == 0 && op_->head_cells[i]) through_cells(twins, tile, i);
    }
  }

  void through_head(const cpu::Twins& twins, const RowTile& tile, int c, int i) const {
    const Layer& layer = net_.heads[i];
    const Matrix<const float> own = matrix(op_->heads[i], tile.learner, tile.channel + c);
    const int live = std::min(op_->heads[i].live_rows(tile.learner), op_->cells.live_rows(tile.learner));
    const int rows = std::min(tile.rows, twins.kinds_in(live) - tile.first);
    if (rows <= 0) return;
    probed("twins", [&] {
      cpu::sum_lists(rows, layer.out, twins.firsts() + tile.first, twins.nexts(), live, own, summed_);
    });
    const Matrix<const float> top = hidden(tile, net_.depth - 1), dy = summed_.read();
    const Matrix<float> d_top = cotangents(net_.depth - 1, c), weights = layer.weights(gradient(tile, c));
    probed("input cotangents", [&] {
      cpu::multiply(Product{rows, padded(layer.in), layer.out, dy, dense_[net_.depth - 1 + i].back.read(),
                            d_top, d_top.read(), false, top});
    });
    const Probe probe("weight gradients");
    cpu::multiply(Product{layer.in, padded(layer.out), rows, top.transposed(), dy, weights, weights.read()});
    cpu::add_rows(rows, padded(layer.out), dy, layer.biases(gradient(tile, c)).data);
  }

  void through_cells(const cpu::Twins& twins, const RowTile& tile, int i) {
    static constexpr int kOneCell = 1;
    const Probe probe("weight gradients");
    const Layer& layer = net_.heads[i];
    const DenseScratch& own = dense_[net_.depth - 1 + i];
    const Matrix<const Cell> cells = matrix(op_->head_cells[i], tile.learner);
    const int live = std::min(op_->head_cells[i].live_rows(tile.learner), op_->cells.live_rows(tile.learner));
    const int width = padded(layer.in);
    for (int kind = 0; kind < tile.rows; ++kind) {
      const Matrix<const float> top = hidden(tile, net_.depth - 1).from(kind);
      const Matrix<float> d_top = cotangents(net_.depth - 1, 0).from(kind);
      for (int row = twins.firsts()[tile.first + kind]; row < live; row = twins.nexts()[row]) {
        const SparseMatrix dy{cells.from(row), {&kOneCell, 0}};
        cpu::multiply(SparseProduct{1, width, dy, own.back.read(), d_top, d_top.read(), false, top});
        cpu::add_transposed(1, width, dy, top, own.gradient);
        layer.biases(gradient(tile, 0)).data[dy.cells.data->index] += dy.cells.data->value;
      }
    }
  }

  /// From the outputs of trunk layer i to its weights and its inputs, in all the channels at once.
  void through_units(const RowTile& tile, int i) const {
    const Layer& layer = net_.trunk[i];
    const DenseScratch& own = dense_[i - 1];
    const std::int64_t stride = tile_rows_ * inner_.row_stride;
    for (int first = 0; first < tile.rows; first += kMaskRows) {
      const int rows = std::min(kMaskRows, tile.rows - first);
      const Matrix<const float> x = hidden(tile, i - 1).from(first), dy = cotangents(i, 0).from(first).read();
      probed("input cotangents", [&] {
        cpu::mask_positive(rows, layer.out, hidden(tile, i).from(first), by_row_, by_unit_);
        cpu::multiply(MaskedProduct{channels_, rows, padded(layer.in), by_row_.read(),
                                    ceil_div(layer.out, 64), dy, own.back.read(),
                                    cotangents(i - 1, 0).from(first), stride, stride, false, x});
      });
      const Probe probe("weight gradients");
      cpu::multiply(MaskedProduct{channels_,
                                  layer.out,
                                  padded(layer.in),
                                  {by_unit_, 1},
                                  1,
                                  dy.transposed(),
                                  x,
                                  own.gradient,
                                  stride,
                                  layer.out * own.gradient.row_stride,
                                  true});
    }
    add_biases(tile, i);
  }

  void through_wide(const RowTile& tile, int i) const {
    const Layer& layer = net_.trunk[i];
    const Matrix<const float> x = hidden(tile, i - 1),
                              back = layer.weights(op_->weights.row(tile.learner, 0)).transposed();
    for (int c = 0; c < channels_; ++c) {
      const Matrix<const float> dy = cotangents(i, c).read();
      const Matrix<float> dx = cotangents(i - 1, c), weights = layer.weights(gradient(tile, c));
      probed("input cotangents", [&] {
        cpu::multiply(Product{tile.rows, layer.in, layer.out, dy, back, dx, {}, false, x});
      });
      for (int row = 0; row < tile.rows; ++row)
        std::fill(dx.at(row, layer.in), dx.at(row, padded(layer.in)), 0.0F);
      probed("weight gradients", [&] {
        cpu::multiply(
            Product{layer.in, padded(layer.out), tile.rows, x.transposed(), dy, weights, weights.read()});
      });
    }
    add_biases(tile, i);
  }

  void through_first(const cpu::Twins& twins, const RowTile& tile) {
    const Probe probe("sparse gradient");
    const Layer& layer = net_.trunk[0];
    for (int first = 0; first < tile.rows; first += kMaskRows) {
      for (int kind = first; kind < std::min(first + kMaskRows, tile.rows); ++kind) {
        const int row = twins.firsts()[tile.first + kind];
        for (const Cell cell : std::span(op_->cells.row(tile.learner, row), op_->counts(tile.learner, row)))
          columns_.add(kind - first, cell);
      }
      for (int c = 0; c < channels_; ++c)
        columns_.add_product(layer.out, cotangents(0, c).from(first).read(),
                             layer.weights(gradient(tile, c)));
      columns_.clear();
    }
    add_biases(tile, 0);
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
  int channels_ = 0;      // that are going back together
  Matrix<float> inner_;   // the cotangents of a tile's hidden values, a channel after another
  Matrix<float> summed_;  // a head's cotangents, a row a kind
  Matrix<std::uint64_t> by_row_;
  std::uint64_t* by_unit_;
  UsedColumns columns_;
  std::array<DenseScratch, Topology::kMaxDepth + Topology::kMaxHeads> dense_;
};

}  // namespace

NetworkBackward::Workspace NetworkBackward::cpu_workspace(const Topology& net) {
  Scratch counter(nullptr);
  const Backward layout(net, counter);
  return {1, 1, 1, 1, static_cast<int>(counter.floats() / Layer::kAlignment), Layer::kAlignment};
}

void NetworkBackward::on_cpu() const {
  Scratch memory(scratch.data);
  Backward backward(net, memory);
  for (int learner = 0; learner < gradient.learners; ++learner) backward.run(*this, learner);
}

}  // namespace acerlab::kernels
