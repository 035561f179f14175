// StoreTurn and GatherTurns, for one turn.

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

/// Copies a turn. Where `from` has no μ and `to` does, that is zero.
ACERLAB_LANES void copy_turn(const TurnViews<float>& to, int to_row, const TurnViews<const float>& from,
                             int from_row, int learner, const Turn& turn) {
  const auto copy_floats = [&](const Out<float>& target, const In<float>& source) {
    for (const Chunk at : chunks(target.cols))
      at.store(target.row(learner, to_row), source ? at.load(source.row(learner, from_row)) : 0);
  };
  const int count = from.counts(learner, from_row);
  copy_row(to.cells.row(learner, to_row), from.cells.row(learner, from_row), count);
  copy_floats(to.mask, from.mask);
  copy_floats(to.mu_summary, from.mu_summary);
  copy_floats(to.mu_payload, from.mu_payload);
  if (!leads()) return;
  to.counts(learner, to_row) = count;
  to.turns(learner, to_row) = turn;
}

ACERLAB_LANES void store_turn(const StoreTurn& op, int learner, int row) {
  if (op.before && op.before(learner, row).status != Status::kRunning) return;
  const int slot = (op.first(learner) + row) % op.slots.rows;
  const int slot_rows = op.memory.turns.rows / op.slots.rows;
  Stored stored = op.turn == 0 ? Stored{0, 0} : op.slots(learner, slot);
  const auto append = [&](const TurnViews<const float>& from, Turn turn) {
    const int to = slot * slot_rows + stored.rows;
    turn.place =
        stored.append(dot(from.mask.row(learner, row), op.space.has_payload.data, from.mask.cols) > 0);
    copy_turn(op.memory, to, from, row, learner, turn);
  };

  const Outcome outcome = op.outcomes(learner, row);
  Turn turn = op.played.turns(learner, row);
  turn.reward = outcome.reward;
  if (outcome.status == Status::kTerminalThenRestarts) turn.acted = kActedLast;
  if (outcome.status == Status::kRestarted) turn.acted = 0;
  append(op.played, turn);
  const bool at_horizon = stored.rows == slot_rows - 1;
  if (outcome.status == Status::kTruncated || (outcome.status == Status::kRunning && at_horizon))
    append(op.next, Turn{.epsilon = 1, .acted = 0});
  if (leads()) op.slots(learner, slot) = stored;
}

ACERLAB_LANES void store_turns(const StoreTurn& op) {
  for_each_row(op.outcomes, [&](int learner, int row) { store_turn(op, learner, row); });
}

/// Turn `t` of draw `i`.
ACERLAB_LANES void gather_turn(const GatherTurns& op, int learner, int i, int t) {
  const Draw draw = op.draws(learner, i);
  const int from = draw.slot * op.slot_rows + t;
  const Turn turn = op.memory.turns(learner, from);
  const int to = turn.place >= 0 ? draw.payload_rows_before + turn.place
                                 : op.payload_rows(learner) + draw.plain_rows_before + ~turn.place;
  copy_turn(op.batch, to, op.memory, from, learner, turn);
  if (leads()) op.order(learner, op.segments(learner, i).begin + t) = to;
}

/// Counts through the rows of all the drawn slots, and gathers this one if it holds a turn.
ACERLAB_LANES void gather_slot_row(const GatherTurns& op, int learner, int row) {
  const int i = row / op.slot_rows;
  const int t = row % op.slot_rows;
  if (i >= op.segments.live_rows(learner)) return;
  const Segment segment = op.segments(learner, i);
  if (t < segment.end - segment.begin) gather_turn(op, learner, i, t);
}

ACERLAB_LANES_END
