// The row kernels (see README.md) of the ops in kernels/general.h. Include softmax-inl.h first.

ACERLAB_LANES_BEGIN

// These versions of min and max propagate NaN. The hardware's drop it, which would hide a fault.
ACERLAB_LANES Flags is_number(Floats x) { return x == x; }  // NOLINT(misc-redundant-expression)
ACERLAB_LANES Floats minimum(Floats a, Floats b) { return select(is_number(b) && !(b < a), a, b); }
ACERLAB_LANES Floats maximum(Floats a, Floats b) { return select(is_number(b) && !(a < b), a, b); }

ACERLAB_LANES Floats evaluate(Function function, Floats a, Floats b, Floats c) {
  switch (function) {
    case Function::kIdentity: break;
    case Function::kNegate: return -a;
    case Function::kRelu: return relu(a);
    case Function::kTanh: return tanh(a);
    case Function::kSigmoid: return sigmoid(a);
    case Function::kExp: return exp(a);
    case Function::kLog: return log(a);
    case Function::kSqrt: return sqrt(a);
    case Function::kAdd: return a + b;
    case Function::kSubtract: return a - b;
    case Function::kMultiply: return a * b;
    case Function::kDivide: return a / b;
    case Function::kPower: return power(a, b);
    case Function::kMinimum: return minimum(a, b);
    case Function::kMaximum: return maximum(a, b);
    case Function::kLess: return select(a < b, 1, 0);
    case Function::kLessOrEqual: return select(a <= b, 1, 0);
    case Function::kGreater: return select(b < a, 1, 0);
    case Function::kGreaterOrEqual: return select(b <= a, 1, 0);
    case Function::kEqual: return select(a == b, 1, 0);
    case Function::kWhere: return select(a == 0, c, b);
  }
  return a;
}

ACERLAB_LANES float neutral(Reduction reduction) { return reduction == Reduction::kSum ? 0 : -HUGE_VALF; }
ACERLAB_LANES Floats fold(Reduction reduction, Floats a, Floats b) {
  return reduction == Reduction::kSum ? a + b : maximum(a, b);
}

/// Accumulates a long reduction in each lane. Sums use compensated summation (Kahan 1965).
struct Accumulator {
  ACERLAB_LANES void add(Reduction reduction, Floats term) {
    const Floats corrected = term - excess, before = total;
    total = fold(reduction, before, corrected);
    if (reduction == Reduction::kSum)
      excess = select(abs(total) < HUGE_VALF, (total - before) - corrected, 0);
  }

  Floats total, excess;
};

/// Loads elements that are `stride` apart. Lanes past the end of the row hold unspecified values.
ACERLAB_LANES Floats load(const Chunk& at, const float* row, std::int64_t stride) {
  if (stride == 1) return at.load(row);
  if (stride == 0) return *row;
  return at.gather([=](int i) { return row[i * stride]; });
}

// Each overload of `run_row` computes one output row of its op.

ACERLAB_LANES void run_row(const ReduceCols& op, int channel, int learner, int row) {
  const float* x = op.x.row(learner, row, channel);
  // Compensated summation is slow, so each lane first reduces a few elements without it.
  constexpr int kBlock = 16 * kLanes;
  Accumulator blocks{neutral(op.reduction), 0};
  for (int first = 0; first < op.x.cols; first += kBlock) {
    const Chunk entries(first, first + std::min(kBlock + 0, op.x.cols - first));
    Floats block = neutral(op.reduction);
    if (op.reduction == Reduction::kSum && op.x.col_stride == 1) {
      for (const Chunk at : entries) block += at.load(x);
    } else {
      for (const Chunk at : entries)
        block = select(at.inside(), fold(op.reduction, block, load(at, x, op.x.col_stride)), block);
    }
    blocks.add(op.reduction, block);
  }
  const Floats folded = blocks.total;
  const float result = op.reduction == Reduction::kSum
                           ? sum(folded)
                           : largest(folded) + sum(select(is_number(folded), 0, folded));
  if (leads()) *op.out.row(learner, row, channel) = result;
}

ACERLAB_LANES void run_row(const LogSoftmax& op, int channel, int learner, int row) {
  const float* logits = op.logits.row(learner, row, channel);
  const float* mask = op.mask ? op.mask.row(learner, row, channel) : nullptr;
  float* out = op.out.row(learner, row, channel);
  const auto [peak, total] = weigh(logits, mask, op.out.cols, out);
  const float log_total = logf(total);
  for (const Chunk at : chunks(op.out.cols))
    at.store(out, select(allowed(at, mask), at.load(logits) - peak - log_total, LogSoftmax::kMasked));
}

ACERLAB_LANES void run_row(const GatherCols& op, int channel, int learner, int row) {
  const float* x = op.x.row(learner, row, channel);
  const auto pick = [&](int i) {
    const int index = op.indices(channel, learner, row, i);
    return index == Indices::kOutOfRange ? NAN : x[index * op.x.col_stride];
  };
  for (const Chunk at : chunks(op.out.cols)) at.store(op.out.row(learner, row, channel), at.gather(pick));
}

/// Each lane scans all the indices, so that repeated indices add up in a fixed order.
ACERLAB_LANES void run_row(const ScatterCols& op, int channel, int learner, int row) {
  for (const Chunk at : chunks(op.out.cols)) {
    Accumulator sums{0, 0};
    for (int i = 0; i < op.indices.count; ++i) {
      const int index = op.indices(channel, learner, row, i);
      const float value = op.x ? op.x.row(learner, row, channel)[i * op.x.col_stride] : 1;
      sums.add(Reduction::kSum, select(at.is(index), value, index == Indices::kOutOfRange ? NAN : 0));
    }
    at.store(op.out.row(learner, row, channel), sums.total);
  }
}

ACERLAB_LANES void run_row(const ToDense& op, int channel, int learner, int row) {
  float* out = op.out.row(learner, row, channel);
  const Cell* cells = op.cells.row(learner, row, channel);
  for (const Chunk at : chunks(op.out.cols)) at.store(out, 0);
  sync_lanes();
  for (const Chunk at : chunks(*op.counts.row(learner, row, channel))) {
    at.scatter(0, [=](int i, float /*unused*/) { out[cells[i].index] = cells[i].value; });
  }
}

ACERLAB_LANES_END
