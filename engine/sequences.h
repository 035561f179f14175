// Differentiable ops that follow a batch's turns through time (engine/turns.h). Their arguments have a row
// for each of the batch's turns, [learners, rows, columns]. Nothing passes from one episode to another.
#pragma once

#include "engine/turns.h"
#include "kernels/sequences.h"

namespace acerlab {

inline kernels::Sequences sequences_of(const Batch& batch) {
  return {batch.segments.in<Segment>(), batch.order.in<int>(), batch.turns.in<Turn>()};
}

enum class Time { kForwards, kBackwards };

/// Returns h, where h[t + 1] = a[t]·h[t] + b[t], or backwards h[t − 1]. Without `a` it just moves b by one
/// turn. Each segment begins with its row of `start`, which is a constant, or else with 0. So does each
/// episode within one.
Tensor carry(const Batch& batch, Time direction, const Tensor& a, const Tensor& b, const Tensor& start = {});

/// Returns the state of a GRU (kernels/gru.h) after each turn. It begins as `carry` does.
Tensor gru(const Batch& batch, const Tensor& x, const Tensor& weight, const Tensor& bias,
           const Tensor& start);

/// Returns [learners, turns, segments, columns], so that a loop can take all the segments one turn at a time.
/// Where a segment has no such turn, it holds some other row, which gets no gradient from there.
Tensor by_turn(const Batch& batch, const Tensor& x);
/// Undoes `by_turn`.
Tensor by_row(const Batch& batch, const Tensor& table);

}  // namespace acerlab
