// The row kernels (see README.md) of StoreTurn and GatherTurns in kernels/replay.h.

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

/// Copies a turn. If `to` has behaviour probabilities (`mu_*`) and `from` does not, they are set to zero.
ACERLAB_LANES void copy_turn(const TurnViews<float>& to, int to_row, const TurnViews<const float>& from,
                             int from_row, int learner, const Turn& turn) {
  const auto copy_floats = [&](const Out<float>& target, const In<float>& source) {
    for (const Chunk at : chunks(target.cols))
      at.store(target.row(learner, to_row), source ? at.load(source.row(learner, from_row)) : 0);
  };
  const int count = from.counts(learner, from_row);
  if (leads()) {
    to.counts(learner, to_row) = count;
    to.turns(learner, to_row) = turn;
  }
  copy_row(to.cells.row(learner, to_row), from.cells.row(learner, from_row), count);
  copy_floats(to.mask, from.mask);
  copy_floats(to.mu_summary, from.mu_summary);
  copy_floats(to.mu_payload, from.mu_payload);
}

ACERLAB_LANES void store_turn(const StoreTurn& op, int learner, int row) {
  if (op.before && op.before(learner, row).status != Status::kRunning) return;
  const TurnMemory& memory = op.memory;
  const int slot = (op.first(learner) + row) % memory.slots.rows;
  Stored stored = op.turn == 0 ? memory.start(learner, slot) : memory.slots(learner, slot);
  const auto append = [&](const TurnViews<const float>& from, Turn turn) {
    if (leads()) memory.offsets.row(learner, slot)[stored.rows] = stored.end - stored.begin;
    turn.place =
        stored.append(dot(from.mask.row(learner, row), op.space.has_payload.data, from.mask.cols) > 0);
    copy_turn(memory.layout.views<float>(memory.ring_of(learner, slot) + stored.end), 0, from, row, learner,
              turn);
    stored.end += memory.layout.header() + from.counts(learner, row);
  };

  for (const Chunk at : chunks(op.turn == 0 ? op.state.cols : 0))
    at.store(op.states.row(learner, slot), at.load(op.state.row(learner, row)));
  const Outcome outcome = op.outcomes(learner, row);
  Turn turn = op.played.turns(learner, row);
  turn.reward = outcome.reward;
  if (outcome.status == Status::kTerminalThenRestarts) turn.acted = kActedLast;
  if (outcome.status == Status::kRestarted) turn.acted = 0;
  append(op.played, turn);
  const bool at_horizon = stored.rows == memory.slot_rows() - 1;
  if (outcome.status == Status::kTruncated || (outcome.status == Status::kRunning && at_horizon))
    append(op.next, Turn{.epsilon = 1, .acted = 0});
  if (leads()) memory.slots(learner, slot) = stored;
}

ACERLAB_LANES void store_turns(const StoreTurn& op) {
  for_each_row(op.outcomes, [&](int learner, int row) { store_turn(op, learner, row); });
}

/// Copies turn `t` of the i-th drawn episode into the batch.
ACERLAB_LANES void gather_turn(const GatherTurns& op, int learner, int i, int t) {
  const Draw draw = op.draws(learner, i);
  const auto record = op.memory.layout.views<const float>(op.memory.record(learner, draw.slot, t));
  const Turn turn = record.turns(learner);
  const int to = draw.row_of(turn, op.payload_rows(learner));
  if (leads()) op.order(learner, op.segments(learner, i).begin + t) = to;
  copy_turn(op.batch, to, record, 0, learner, turn);
  for (const Chunk at : chunks(t == 0 ? op.states.cols : 0))
    at.store(op.starts.row(learner, i), at.load(op.states.row(learner, draw.slot)));
}

/// Treats `row` as an index into [drawn episodes, slot_rows], and gathers that turn if it exists.
ACERLAB_LANES void gather_slot_row(const GatherTurns& op, int learner, int row) {
  const int i = row / op.memory.slot_rows();
  const int t = row % op.memory.slot_rows();
  if (i >= op.segments.live_rows(learner)) return;
  const Segment segment = op.segments(learner, i);
  if (t < segment.end - segment.begin) gather_turn(op, learner, i, t);
}

ACERLAB_LANES_END
