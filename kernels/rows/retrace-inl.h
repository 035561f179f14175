// The row kernel (see README.md) of RetraceTargets in kernels/acer.h. docs/acer.md defines the notation.

ACERLAB_LANES_BEGIN

/// Returns the trace coefficient c_t.
ACERLAB_LANES float trace_of(const RetraceTargets& op, int learner, int row) {
  const float lambda = op.scalars(learner).trace_lambda;
  switch (op.trace) {
    case Trace::kRetrace: return op.ratio(learner, row) > 1 ? lambda : lambda * op.ratio(learner, row);
    case Trace::kImportance: return op.ratio(learner, row);
    case Trace::kTreeBackup: return lambda * op.pi_taken(learner, row);
    case Trace::kQLambda: break;
  }
  return lambda;
}

/// The correction D_t = Qret_t − Q(a_t) satisfies D_t = δ_t + γ·c_{t+1}·D_{t+1}, where δ_t is the TD error.
/// Affine maps compose, so this is a parallel scan with one turn per lane, last turn first.
ACERLAB_LANES void retrace_segment(const RetraceTargets& op, int learner, Segment segment) {
  const AcerScalars& scalars = op.scalars(learner);
  const auto row_of = [&](int back) {
    const int turn = segment.end - 1 - back;
    return op.order ? op.order(learner, turn) : turn;
  };
  const auto acted = [&](int back) { return op.acted(learner, row_of(back)) > 0; };
  const auto error_of = [&](int back) -> float {
    if (!acted(back)) return 0;
    const bool goes_on = back > 0 && op.acted(learner, row_of(back)) != kActedLast;
    const float next = goes_on ? scalars.discount * op.value(learner, row_of(back - 1)) : 0;
    return scalars.reward_scale * op.reward(learner, row_of(back)) + next - op.q_taken(learner, row_of(back));
  };
  const auto decay_of = [&](int back) -> float {
    return back > 0 && acted(back - 1) ? scalars.discount * trace_of(op, learner, row_of(back - 1)) : 0;
  };

  float carried = 0;
  for (const Chunk at : chunks(segment.end - segment.begin)) {
    Floats correction = at.gather(error_of);
    Floats decay = at.gather(decay_of);
    for (int by = 1; by < at.last() - at.first(); by *= 2) {
      correction += decay * shift_up(correction, by, 0.0F);
      decay *= shift_up(decay, by, 1.0F);
    }
    if (at.first() > 0) correction += decay * carried;
    carried = last_lane(correction);
    at.scatter(correction, [&](int back, float value) {
      const int row = row_of(back);
      op.targets(learner, row) = acted(back) ? op.q_taken(learner, row) + value : op.value(learner, row);
    });
  }
}

ACERLAB_LANES void retrace_targets(const RetraceTargets& op) {
  for_each_row(op.segments,
               [&](int learner, int i) { retrace_segment(op, learner, op.segments(learner, i)); });
}

ACERLAB_LANES_END
