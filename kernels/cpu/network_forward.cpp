#include "kernels/cpu/network.h"
#include "kernels/probe.h"

namespace acerlab::kernels {
namespace {

template <class AnyProduct>
AnyProduct in_whole_vectors(AnyProduct product) {
  product.cols = cpu::padded(product.cols);
  return product;
}

/// Runs a dense layer whose inputs come from ReLUs. About half are zero, and skipping them is bit-exact.
void after_relu(const Layer& layer, const Product& product) {
  constexpr int kWords = 8;  // 64-bit mask words per row of inputs
  // With fewer outputs, a row has too few independent sums to hide the multiply-add latency.
  const bool is_worth_masks = layer.out >= 48 && product.cols > 4 * cpu::lanes();
  if (cpu::is_wide(layer) || layer.in > 64 * kWords || !is_worth_masks) return cpu::multiply(product);
  std::array<std::uint64_t, cpu::kMaskRows * kWords> masks;  // NOLINT(*-member-init): written before read
  for (int first = 0; first < product.rows; first += cpu::kMaskRows) {
    const int rows = std::min(cpu::kMaskRows, product.rows - first);
    cpu::mask_nonzero(rows, layer.in, {product.a.from(first)}, {masks.data(), kWords});
    cpu::multiply(cpu::MaskedProduct{.rows = rows,
                                     .cols = product.cols,
                                     .masks = {masks.data(), kWords},
                                     .words = ceil_div(layer.in, 64),
                                     .a = {product.a.from(first)},
                                     .b = product.b,
                                     .out = product.out.from(first),
                                     .start = product.start,
                                     .relu = product.relu});
  }
}

/// The tile indexes distinct rows (see duplicate_rows.h), whose outputs go to the leading rows of the heads.
void forward_tile(const NetworkForward& op, const cpu::DuplicateRows& duplicates,
                  const cpu::DenseInputs& dense, const RowTile& tile) {
  // The average network (channel 1) has no backward pass, so all its tiles reuse the same hidden rows.
  const Matrix<float> h = tile.channel == 0 ? tile.of(op.hidden) : matrix(op.hidden, tile.learner);
  const RowTile whole{tile.learner, tile.channel, 0, tile.rows};
  probed("sparse layer", [&] {
    const SparseProduct first = in_whole_vectors(op.first_layer(whole, h));
    const int* const picked = duplicates.firsts() + tile.first;
    const Matrix<const float> x = dense.of(op, duplicates, tile);
    x ? cpu::multiply(
            Product{first.rows, first.cols, op.net.trunk[0].in, x, first.b, first.out, first.start, true})
      : cpu::multiply(first, picked);
  });
  for (int i = 1; i < op.net.depth; ++i)
    probed("dense layers",
           [&] { after_relu(op.net.trunk[i], in_whole_vectors(op.trunk_layer(tile, h, i))); });
  const Probe probe("heads");
  for (int i = 0; i < op.net.head_count; ++i) {
    Product product = in_whole_vectors(op.head(tile, h, i));
    product.rows =
        std::min(product.rows, duplicates.kinds_in(op.heads[i].live_rows(tile.learner)) - tile.first);
    if (product.rows > 0) after_relu(op.net.heads[i], product);
  }
}

}  // namespace

NetworkForward::Plan NetworkForward::plan_on_cpu(const NetworkBatch& batch) {
  cpu::Scratch counter(nullptr);
  const cpu::DenseInputs layout(batch.net, batch.max_cells, batch.rows, counter);
  const int lines = std::max(static_cast<int>(counter.floats() / Layer::kAlignment), 1);
  return {.reads_dense_inputs = true,
          .input_index = {.learners = batch.learners, .cols = cpu::DuplicateRows::size(batch.rows)},
          .scratch = {.rows = lines, .cols = Layer::kAlignment}};
}

void NetworkForward::on_cpu() const {
  const int tile_rows = cpu::tile_rows(net, cells.cols);
  cpu::Scratch memory(scratch.data);
  const cpu::DenseInputs inputs(net, cells.cols, cells.rows, memory);
  for (int learner = 0; learner < hidden.learners; ++learner) {
    const int rows = cells.live_rows(learner);
    const cpu::DuplicateRows found(input_index.row(learner, 0), cells.rows);
    probed("duplicate rows", [&] {
      dense ? found.assume_none(rows) : found.find(rows, {matrix(cells, learner), matrix(counts, learner)});
    });
    const int kinds = found.kinds_in(rows);
    // The average network runs first, so that the caches end up holding what the backward pass needs.
    for (int channel = hidden.channels - 1; channel >= 0; --channel) {
      for (int first = 0; first < kinds; first += tile_rows)
        forward_tile(*this, found, inputs, {learner, channel, first, std::min(tile_rows, kinds - first)});
      const Probe probe("duplicate rows");
      for (int i = 0; i < net.head_count; ++i) {
        if (channel < heads[i].channels)
          cpu::spread_rows(std::min(rows, heads[i].live_rows(learner)), heads[i].cols, found.kinds(),
                           matrix(heads[i], learner, channel));
      }
    }
  }
}

}  // namespace acerlab::kernels
