// The ops that follow a batch's turns through time. Its rows are in no particular order, so they go by the
// batch's segments (turn.h).
#pragma once

#include "kernels/turn.h"

namespace acerlab::kernels {

struct Sequences {
  /// Returns the row of a segment's turn `t`.
  ACERLAB_HD int row(int learner, Segment segment, int t) const {
    return order ? order(learner, segment.begin + t) : segment.begin + t;
  }
  /// Returns whether the next turn of the segment, if there is one, continues this row's episode.
  ACERLAB_HD bool goes_on(int learner, int row) const { return turns(learner, row).acted == 1; }

  In<Segment> segments;
  In<int> order;  ///< optional: maps a turn's index in `segments` to its row
  In<Turn> turns;
};

/// Computes out[t + 1] = a[t]·out[t] + b[t] along each segment, or with `backwards` out[t − 1]. The result is
/// 0 where an episode begins, or with `backwards` where one ends.
struct Carry {
  ACERLAB_OP("carry")

  Sequences sequences;
  bool backwards;
  In<float> a;      ///< optional: 0 if absent
  In<float> b;      ///< it has the channels of `out`
  In<float> start;  ///< optional: `out` at the first turn of each segment, [learners, segments, columns]
  Out<float> out;

  Work work(auto& meter) const { return {2 * meter.elements(out), meter.bytes(a, b, start, out)}; }
};

/// Copies between a batch's rows and a table of `steps` blocks, in which block t has each segment's turn t.
struct MoveTurns {
  ACERLAB_OP("move_turns")

  /// A table has places for turns that the segments lack. kRepeat fills them with real rows, on which any
  /// function is as finite as on the others.
  enum class Way { kToRows, kZeros, kRepeat };

  Sequences sequences;
  Way way;
  In<float> from;
  Out<float> to;

  Work work(auto& meter) const { return {0, 2 * meter.bytes(to)}; }
};

/// Replaces the state that replay stores for the segment after each of a batch's, if that goes on with its
/// episode.
struct RefreshStates {
  ACERLAB_OP("refresh_states")

  Sequences sequences;
  In<int> slots;      ///< of the batch's segments
  In<int> episodes;   ///< the number of segments stored so far; the nth is in slot n modulo the capacity
  int apart;          ///< the number that are played side by side, and so the distance from one to its sequel
  In<float> after;    ///< the state after each of the batch's turns
  Out<float> states;  ///< [learners, slots, size], with zeros where an episode begins

  Work work(auto& meter) const {
    return {0, 3 * meter.rows(sequences.segments) * states.cols * sizeof(float)};
  }
};

}  // namespace acerlab::kernels
