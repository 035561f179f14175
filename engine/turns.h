// The tensors that the reinforcement-learning ops share. A turn is one time step. An action is a discrete
// choice (the summary action) plus, for some choices, a bit set (the payload); see docs/glossary.md.
// engine/tensor.h explains learners and live rows.
#pragma once

#include "engine/check.h"
#include "engine/tensor.h"
#include "kernels/turn.h"

namespace acerlab {

using kernels::PayloadHead;
using kernels::Segment;
using kernels::Turn;

struct ActionSpace : kernels::PayloadSpace {
  Tensor has_payload;  ///< f32 [summary actions]: 1 if the action takes a payload, else 0

  int summaries() const { return has_payload.cols(); }
  kernels::ActionSpace view() const { return {*this, has_payload.in()}; }
};

/// A network's outputs, or the gradients with respect to them. Each is [learners, rows, width].
struct Heads {
  Tensor policy, q, payload_policy, payload_q;

  /// Checks that the policy heads, and the Q heads if `with_q`, match `space` and the leading axes of `rows`.
  void check(const Check& check, const ActionSpace& space, const Shape& rows, bool with_q) const;
  kernels::HeadViews<const float> in() const {
    return {policy.in(), q.in(), payload_policy.in(), payload_q.in()};
  }
};

/// Stored experience, with one row per turn.
struct Turns {
  SparseRows observation;
  Tensor mask;                    ///< f32 [learners, rows, summary actions]
  Tensor turns;                   ///< Turn [learners, rows, 1]
  Tensor mu_summary, mu_payload;  ///< optional behaviour probabilities of summary actions and payloads

  Shape rows() const { return mask.shape().with(kCols, 1); }
  Turns with_live(const Tensor& counts) const;
  void check(const Check& check, const ActionSpace& space) const;
  kernels::TurnViews<const float> in() const;
  kernels::TurnViews<float> out() const;
};

/// Determines an update's random draws. `seeds` is u64 and `batch_number` i32, both [learners, 1, 1].
struct DrawKey {
  Tensor seeds, batch_number;
};

/// A training batch made of segments, each a whole episode or a consecutive part of one.
struct Batch : Turns {
  Tensor payload_rows;  ///< per learner, the number of turns that allow a payload; these rows come first
  Tensor segments;      ///< Segment [learners, segments, 1]
  Tensor order;         ///< optional i32 [learners, rows, 1]: maps a position in `segments` to its row
  DrawKey key;
  Tensor return_bounds;  ///< optional [learners, 1, 2]: lower and upper bounds on the Retrace targets
  Tensor state;  ///< for a network with memory, its state as each segment began, [learners, segments, size]
  Tensor slots;  ///< optional i32 [learners, segments, 1]: where replay keeps each segment
  Tensor episodes, steps;  ///< optional: the counts of training so far, i32 and u64 [learners, 1, 1]
};

}  // namespace acerlab
