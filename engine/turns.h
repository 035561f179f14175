// The tensors that the ops of reinforcement learning share.
#pragma once

#include "engine/check.h"
#include "engine/tensor.h"
#include "kernels/turn.h"

namespace acerlab {

using kernels::PayloadHead;
using kernels::Segment;
using kernels::Turn;

/// See kernels::ActionSpace.
struct ActionSpace : kernels::PayloadSpace {
  Tensor has_payload;  ///< f32 [summary actions]

  int summaries() const { return has_payload.cols(); }
  kernels::ActionSpace view() const { return {*this, has_payload.in()}; }
};

/// A network's outputs or their cotangents, [learners, rows, width]. See kernels::HeadViews.
struct Heads {
  Tensor policy, q, payload_policy, payload_q;

  /// Checks the policy heads, and the Q heads if asked, against a space and [learners, rows, ·].
  void check(const Check& check, const ActionSpace& space, const Shape& rows, bool with_q) const;
  kernels::HeadViews<const float> in() const {
    return {policy.in(), q.in(), payload_policy.in(), payload_q.in()};
  }
};

/// Experience, a row a turn.
struct Turns {
  SparseRows observation;
  Tensor mask;                    ///< f32 [learners, rows, summary actions]
  Tensor turns;                   ///< Turn [learners, rows, 1]
  Tensor mu_summary, mu_payload;  ///< f32, as wide as the summary actions and `mu_width`; optional

  /// [learners, rows, 1].
  Shape rows() const { return mask.shape().with(kCols, 1); }
  Turns with_live(const Tensor& counts) const;
  void check(const Check& check, const ActionSpace& space) const;
  kernels::TurnViews<const float> in() const;
  kernels::TurnViews<float> out() const;
};

/// Addresses the random draws of an update: u64 and i32 [learners, 1, 1].
struct DrawKey {
  Tensor seeds, batch_number;
};

/// Whole segments of episodes.
struct Batch : Turns {
  Tensor payload_rows;  ///< live counts of the turns whose mask allows a payload, which come first
  Tensor segments;      ///< Segment [learners, segments, 1]
  Tensor order;         ///< i32 [learners, rows, 1]: the row of each turn of the segments; optional
  DrawKey key;
  Tensor return_bounds;  ///< [learners, 1, 2], optional: the least and the greatest value that a Retrace
                         ///< target may have
};

}  // namespace acerlab
