// The row kernels (see README.md) of kernels/sequences.h.

ACERLAB_LANES_BEGIN

ACERLAB_LANES void carry_segment(const Carry& op, int learner, int i) {
  const Segment segment = op.sequences.segments(learner, i);
  const int turns = segment.end - segment.begin;
  const auto row_of = [&](int step) {
    return op.sequences.row(learner, segment, op.backwards ? turns - 1 - step : step);
  };
  for (int channel = 0; channel < op.out.channels; ++channel) {
    float* out = op.out.row(learner, row_of(0), channel);
    for (const Chunk at : chunks(op.out.cols))
      at.store(out, op.start ? at.load(op.start.row(learner, i)) : 0);
    for (int step = 1; step < turns; ++step) {
      const int from = row_of(step - 1), to = row_of(step);
      const bool goes_on = op.sequences.goes_on(learner, op.backwards ? to : from);
      const float *const a = op.a.row(learner, from), *const b = op.b.row(learner, from, channel),
                         *const before = out;
      out = op.out.row(learner, to, channel);
      for (const Chunk at : chunks(op.out.cols))
        at.store(out, !goes_on ? 0 : a != nullptr ? at.load(a) * at.load(before) + at.load(b) : at.load(b));
    }
  }
}

ACERLAB_LANES void carry(const Carry& op) {
  for_each_row(op.sequences.segments, [&](int learner, int i) { carry_segment(op, learner, i); });
}

ACERLAB_LANES void move_turn(const MoveTurns& op, int learner, int place) {
  const In<Segment>& segments = op.sequences.segments;
  const int i = place % segments.rows, t = place / segments.rows;
  const bool is_there =
      i < segments.live_rows(learner) && t < segments(learner, i).end - segments(learner, i).begin;
  const bool to_rows = op.way == MoveTurns::Way::kToRows;
  if (to_rows && !is_there) return;
  const int row = is_there ? op.sequences.row(learner, segments(learner, i), t) : 0;
  const bool is_zero = !is_there && op.way == MoveTurns::Way::kZeros;
  for (int channel = 0; channel < op.to.channels; ++channel) {
    for (const Chunk at : chunks(op.to.cols))
      at.store(op.to.row(learner, to_rows ? row : place, channel),
               is_zero ? 0 : at.load(op.from.row(learner, to_rows ? place : row, channel)));
  }
}

ACERLAB_LANES void move_turns(const MoveTurns& op) {
  const auto move = [&](int learner, int place) { move_turn(op, learner, place); };
  op.way == MoveTurns::Way::kToRows ? for_each_row(op.from, move) : for_each_row(op.to, move);
}

ACERLAB_LANES void refresh_states(const RefreshStates& op) {
  for_each_row(op.sequences.segments, [&](int learner, int i) {
    const int slot = op.slots(learner, i), capacity = op.states.rows;
    if (const int age = (op.episodes(learner) - 1 - slot) % capacity; age < op.apart) return;
    float* const start = op.states.row(learner, (slot + op.apart) % capacity);
    Floats size = 0;
    for (const Chunk at : chunks(op.states.cols)) size += abs(at.load(start));
    // A last row that is only there to bootstrap from is the sequel's first.
    const Segment segment = op.sequences.segments(learner, i);
    const auto row_of = [&](int back) {
      return op.sequences.row(learner, segment, segment.end - segment.begin - back);
    };
    const int back = op.sequences.turns(learner, row_of(1)).acted == 0 ? 2 : 1;
    if (sum(size) != 0 && back <= segment.end - segment.begin)
      copy_row(start, op.after.row(learner, row_of(back)), op.states.cols);
  });
}

ACERLAB_LANES_END
