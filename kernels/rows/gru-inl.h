// The row kernels (see README.md) of kernels/gru.h. A row is a segment, and the lanes split the units.
// Include softmax-inl.h first.

ACERLAB_LANES_BEGIN

ACERLAB_LANES void gru_turn(const GruForward& op, int learner, int row, const float* before) {
  const int units = op.after.cols;
  const float *const x = op.x.row(learner, row), *const bias = op.bias.row(learner, 0);
  float* const saved = op.saved.row(learner, row);
  for (const Chunk at : chunks(units)) {
    Floats reset = at.load(bias), update = at.load(bias + units), recalled = at.load(bias + 2 * units);
    const float* weights = op.weight.row(learner, 0);
    for (int i = 0; i < (before != nullptr ? units : 0); ++i, weights += op.weight.row_stride) {
      reset += before[i] * at.load(weights);
      update += before[i] * at.load(weights + units);
      recalled += before[i] * at.load(weights + 2 * units);
    }
    reset = sigmoid(reset + at.load(x));
    update = sigmoid(update + at.load(x + units));
    const Floats candidate = tanh(at.load(x + 2 * units) + reset * recalled),
                 own = before != nullptr ? at.load(before) : 0;
    at.store(op.after.row(learner, row), candidate + update * (own - candidate));
    at.store(saved + kGruBefore * units, own);
    at.store(saved + kGruReset * units, reset);
    at.store(saved + kGruUpdate * units, update);
    at.store(saved + kGruCandidate * units, candidate);
    at.store(saved + kGruRecalled * units, recalled);
  }
  sync_lanes();
}

ACERLAB_LANES void gru_forward(const GruForward& op) {
  for_each_row(op.sequences.segments, [&](int learner, int i) {
    const Segment segment = op.sequences.segments(learner, i);
    const float* before = op.start.row(learner, i);
    for (int t = 0; t < segment.end - segment.begin; ++t) {
      const int row = op.sequences.row(learner, segment, t);
      gru_turn(op, learner, row, before);
      before = op.sequences.goes_on(learner, row) ? op.after.row(learner, row) : nullptr;
    }
  });
}

/// `next` is the row of the episode's next turn, which must be done already, or −1 if the segment has none.
ACERLAB_LANES void gru_turn_back(const GruBackward& op, int learner, int channel, int row, int next) {
  const int units = op.cotangent.cols;
  float *const by_x = op.by_x.row(learner, row, channel), *const by_s = op.by_s.row(learner, row, channel);
  for (const Chunk at : chunks(units)) {
    const auto saved = [&](int of_row, GruValue value) {
      return at.load(op.saved.row(learner, of_row) + value * units);
    };
    Floats total = at.load(op.cotangent.row(learner, row, channel));
    if (next >= 0) {
      Floats by_reset = 0,
             by_update = saved(next, kGruUpdate) * at.load(op.by_after.row(learner, next, channel));
      const float *const later = op.by_s.row(learner, next, channel),
                         *weights = op.transposed_weight.row(learner, 0);
      const std::int64_t third = units * op.transposed_weight.row_stride;
      for (int i = 0; i < units; ++i, weights += op.transposed_weight.row_stride) {
        by_reset += later[i] * at.load(weights);
        by_update += later[units + i] * at.load(weights + third);
        total += later[2 * units + i] * at.load(weights + 2 * third);
      }
      total += by_reset + by_update;
    }
    const Floats reset = saved(row, kGruReset), update = saved(row, kGruUpdate),
                 candidate = saved(row, kGruCandidate);
    const Floats by_candidate = total * (1 - update) * (1 - candidate * candidate);
    const Floats by_update = total * (saved(row, kGruBefore) - candidate) * update * (1 - update);
    const Floats by_reset = by_candidate * saved(row, kGruRecalled) * reset * (1 - reset);
    at.store(op.by_after.row(learner, row, channel), total);
    at.store(by_x, by_reset);
    at.store(by_s, by_reset);
    at.store(by_x + units, by_update);
    at.store(by_s + units, by_update);
    at.store(by_x + 2 * units, by_candidate);
    at.store(by_s + 2 * units, by_candidate * reset);
  }
}

ACERLAB_LANES void gru_backward(const GruBackward& op) {
  for_each_row(op.sequences.segments, [&](int learner, int i) {
    const Segment segment = op.sequences.segments(learner, i);
    for (int t = segment.end - segment.begin - 1, next = -1; t >= 0; --t) {
      const int row = op.sequences.row(learner, segment, t);
      for (int channel = 0; channel < op.cotangent.channels; ++channel)
        gru_turn_back(op, learner, channel, row, op.sequences.goes_on(learner, row) ? next : -1);
      sync_lanes();
      next = row;
    }
  });
}

ACERLAB_LANES_END
