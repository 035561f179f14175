#include "kernels/cuda/tile_plan.h"

#include <span>
#include <utility>

namespace acerlab::kernels::cuda {
namespace {

using Kind = TileStep::Kind;

TileStep step_of(Kind kind, int height, int inputs, int outputs, Region a, Region b, Region out) {
  const int fours = ceil_div(outputs, 4);
  return {.kind = kind,
          .height = height,
          .inputs = inputs,
          .fours = fours,
          .by_fours = Divisor(fours),
          .a = a,
          .b = b,
          .out = out};
}

Region weights_of(const Layer& layer) { return {layer.offset, layer.stride()}; }

TileStep with_biases(TileStep step, const Layer& layer) {
  step.biases = weights_of(layer).at(layer.in);
  return step;
}

TileStep rectified(TileStep step) {
  step.relu = true;
  return step;
}

/// Flattens `phases` into `steps`. The steps of one phase run concurrently, and a barrier ends each phase.
void schedule(std::initializer_list<std::initializer_list<TileStep>> phases, std::span<TileStep> steps) {
  auto next = steps.begin();
  for (const auto& phase : phases) {
    for (const TileStep& step : phase) {
      *next = step;
      next->shares_block = phase.size() > 1;
      (next++)->waits = &step == phase.end() - 1;
    }
  }
}

}  // namespace

TilePlan::TilePlan(const SharedTopology& net, int tile_rows, bool backward)
    : rows(tile_rows), by_node_cells(net.node_cells) {
  const int nodes = net.nodes;
  const auto take = [this](int count, int cols) {
    return Region{std::exchange(size, size + count * round_up(cols, 4)), round_up(cols, 4)};
  };
  global_x = take(rows, net.global_cells);
  node_x = take(rows * nodes, net.node_cells);
  const Region g = take(rows, net.global.out), h = take(rows * nodes, net.node.out);
  const Region from_g = take(rows, net.mix.out), u = take(rows * nodes, net.mix.out);
  global_out = take(rows, net.global_head.out);
  node_out = take(rows * nodes, net.node_head.out);

  const auto product = [](const Layer& layer, int height, Region x, Region y) {
    return step_of(Kind::kProduct, height, layer.in, layer.out, x, weights_of(layer), y);
  };
  const auto linear = [&](const Layer& layer, int height, Region x, Region y) {
    return with_biases(product(layer, height, x, y), layer);
  };
  TileStep mix = rectified(product(net.mix_of_h(), nodes, h, u));
  mix.addend = from_g;
  mix.addend_height = Divisor(nodes);
  schedule({{rectified(linear(net.global, 1, global_x, g)), rectified(linear(net.node, nodes, node_x, h))},
            {linear(net.mix_of_g(), 1, g, from_g), linear(net.global_head, 1, g, global_out)},
            {mix},
            {linear(net.node_head, nodes, u, node_out)}},
           forward_steps);
  if (!backward) return;

  // Each activation is overwritten by its loss gradient once the next layer's weight gradient has read it.
  // Only g (see kernels/shared_network.h) feeds two layers, so its loss gradient needs a separate buffer.
  const Region dg = take(rows, net.global.out);
  ones = take(1, 4);
  auto next_transposed = transposed.begin();
  const auto pull_back = [&](const Layer& layer, int height, Region dy, Region x, Region dx) {
    const Region weights = (*next_transposed++ = {layer, take(layer.out, layer.in)}).to;
    TileStep step = step_of(Kind::kProduct, height, layer.out, layer.in, dy, weights, dx);
    step.gate = x;
    return step;
  };
  const auto weight_gradient = [](const Layer& layer, int height, Region x, Region dy) {
    return step_of(Kind::kGradient, height, layer.in, layer.out, x, dy, weights_of(layer));
  };
  const auto gradient = [&](const Layer& layer, int height, Region x, Region dy) {
    return with_biases(weight_gradient(layer, height, x, dy), layer);
  };
  TileStep more_dg = pull_back(net.mix_of_g(), 1, from_g, g, dg);
  more_dg.addend = dg;
  schedule(
      {{gradient(net.node_head, nodes, u, node_out), gradient(net.global_head, 1, g, global_out)},
       {pull_back(net.node_head, nodes, node_out, u, u), pull_back(net.global_head, 1, global_out, g, dg)},
       {weight_gradient(net.mix_of_h(), nodes, h, u),
        step_of(Kind::kSumOverNodes, nodes, 0, net.mix.out, u, {}, from_g)},
       {pull_back(net.mix_of_h(), nodes, u, h, h), more_dg, gradient(net.mix_of_g(), 1, g, from_g)},
       {gradient(net.node, nodes, node_x, h), gradient(net.global, 1, global_x, dg)}},
      backward_steps);
}

}  // namespace acerlab::kernels::cuda
