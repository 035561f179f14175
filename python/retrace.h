// Runs the engine's Retrace op on padded trajectory segments, for acerlab.retrace and acerlab.tensor.retrace.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/acer.h"
#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "lab/settings/config.h"

namespace acerlab::python {

/// Returns the targets, with 0 past a segment's length. The settings are `trace`, `discount` and
/// `trace-lambda`. The tensors are [learners, segments, steps], except that `bootstrap`, the value after a
/// segment's last step, has one column. `lengths` has one entry per segment of each learner.
inline Tensor retrace_rollouts(const lab::Settings& settings, const std::array<Tensor, 6>& tensors,
                               const std::vector<std::int64_t>& lengths) {
  const auto& [rewards, q_taken, values, ratios, pi_taken, bootstrap] = tensors;
  const lab::Config config = lab::configure(settings);
  AcerScalars scalars = config.learner_settings().front().acer;
  scalars.reward_scale = 1;
  const Device device = rewards.device();
  const int learners = rewards.learners(), count = rewards.rows(), steps = rewards.cols();

  // Each segment gets an extra row with no action, which holds its bootstrap value. `order` lists the rows to
  // visit, and skips the padding to reach that row.
  std::vector<Segment> segments;
  std::vector<int> order;
  std::vector<Turn> turns;
  for (int i = 0; i < learners * count; ++i) {
    const std::int64_t length = lengths.at(i);
    if (length < 0 || length > steps)
      throw InputError("a length cannot be {}; give one from 0 to {}", length, steps);
    const int begin = i % count * (steps + 1);
    segments.push_back({begin, begin + static_cast<int>(length) + 1});
    for (int step = 0; step <= steps; ++step) {
      order.push_back(begin + (step < length ? step : steps));
      turns.push_back({.acted = step < length ? 1.0F : 0.0F});
    }
  }
  const Shape rows{learners, count * (steps + 1), 1};
  const Tensor ends = broadcast_to(stop_gradient(bootstrap), {learners, count, 1});
  const auto column = [&, shape = rewards.shape()](const Tensor& x) {
    return reshape(concat({broadcast_to(stop_gradient(x), shape), ends}), rows);
  };
  Batch batch;
  batch.turns = Tensor::from_host(device, rows, turns);
  copy_into(batch.turns.field(&Turn::reward), column(rewards));
  batch.segments = Tensor::from_host(device, {learners, count, 1}, segments);
  batch.order = Tensor::from_host(device, rows, order);
  const Tensor targets = retrace(config.training.trace, Tensor::filled(device, {learners, 1, 1}, scalars),
                                 batch, {column(values), column(q_taken), column(pi_taken), column(ratios)});
  const Tensor in_use = where(batch.turns.field(&Turn::acted), targets, 0);
  return slice(reshape(in_use, {learners, count, steps + 1}), kCols, 0, steps);
}

}  // namespace acerlab::python
