// What each primitive of kernels/program.h computes. The loops around them are in cpu/program.cpp and
// cuda/program.cu. README.md explains the lanes. Include softmax-inl.h first.

ACERLAB_LANES_BEGIN

// These versions of min and max propagate NaN. The hardware's drop it, which would hide a fault.
ACERLAB_LANES Flags is_number(Floats x) { return x == x; }  // NOLINT(misc-redundant-expression)
ACERLAB_LANES Floats minimum(Floats a, Floats b) { return select(is_number(b) && !(b < a), a, b); }
ACERLAB_LANES Floats maximum(Floats a, Floats b) { return select(is_number(b) && !(a < b), a, b); }

ACERLAB_LANES Floats evaluate(Function function, Floats a, Floats b, Floats c) {
  switch (function) {
    case Function::kNegate: return -a;
    case Function::kRelu: return relu(a);
    case Function::kTanh: return tanh(a);
    case Function::kSigmoid: return sigmoid(a);
    case Function::kExp: return exp(a);
    case Function::kLog: return log(a);
    case Function::kSqrt: return sqrt(a);
    case Function::kAbs: return abs(a);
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
    default: return a;
  }
}

ACERLAB_LANES float neutral(Function reduction) { return reduction == Function::kSum ? 0 : -HUGE_VALF; }
ACERLAB_LANES Floats fold(Function reduction, Floats a, Floats b) {
  return reduction == Function::kSum ? a + b : maximum(a, b);
}

/// Accumulates a long reduction in each lane. Sums use compensated summation (Kahan 1965).
struct Accumulator {
  ACERLAB_LANES void add(Function reduction, Floats term) {
    const Floats corrected = term - excess, before = total;
    total = fold(reduction, before, corrected);
    if (reduction == Function::kSum) excess = select(abs(total) < HUGE_VALF, (total - before) - corrected, 0);
  }

  Floats total, excess;
};

// The rest of this file computes one entry at a time.

using Place = Instruction::Place;

ACERLAB_LANES int bits_of(float word) {
  int value = 0;
  memcpy(&value, &word, sizeof(value));
  return value;
}
ACERLAB_LANES void set_integer(float& word, int value) {
  float bits = 0;
  memcpy(&bits, &value, sizeof(value));
  word = bits;
}

/// Reads a 32-bit or 64-bit integer. A negative one becomes huge, and so is out of range as an index.
ACERLAB_LANES std::uint64_t wide_at(const Instruction& op, const Place& place, int operand, int step = 0) {
  const float* const words = &place.at(operand, step * op.operands[operand].depth_stride);
  if (!op.operands[operand].is_wide) return bits_of(words[0]);
  return std::uint64_t{static_cast<unsigned>(bits_of(words[1]))} << 32U |
         static_cast<unsigned>(bits_of(words[0]));
}

/// Integers wrap around on overflow. Division rounds down, and dividing by 0 gives 0, as in NumPy.
ACERLAB_LANES int evaluate_integers(Function function, int a, int b) {
  const auto x = static_cast<unsigned>(a), y = static_cast<unsigned>(b);
  const auto is_rounded_up = [=] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (function) {
    case Function::kAdd:
    case Function::kSum: return static_cast<int>(x + y);
    case Function::kSubtract: return static_cast<int>(x - y);
    case Function::kMultiply: return static_cast<int>(x * y);
    case Function::kDivide: return b == 0 || b == -1 ? static_cast<int>(x * y) : a / b - is_rounded_up();
    case Function::kRemainder: return b == 0 || b == -1 ? 0 : a % b + (is_rounded_up() ? b : 0);
    case Function::kMinimum: return a < b ? a : b;
    case Function::kMaximum:
    case Function::kMax: return a < b ? b : a;
    case Function::kLess: return a < b;
    case Function::kLessOrEqual: return a <= b;
    case Function::kGreater: return a > b;
    case Function::kGreaterOrEqual: return a >= b;
    default: return a == b;
  }
}

ACERLAB_LANES void run_on_integers(const Instruction& op, const Place& place, int depth) {
  if (is_reduction(op.function)) {
    int total = op.function == Function::kSum ? 0 : INT32_MIN;
    for (int i = 0; i < depth; ++i) {
      if (place.at(2, i * op.operands[2].depth_stride) != 0)
        total = evaluate_integers(op.function, total, bits_of(place.at(1, i * op.operands[1].depth_stride)));
    }
    return set_integer(place.at(0), total);
  }
  const int result = evaluate_integers(op.function, bits_of(place.at(1)), bits_of(place.at(2)));
  if (op.function < Function::kLess || op.function > Function::kEqual)
    return set_integer(place.at(0), result);
  place.at(0) = static_cast<float>(result);
}

/// Adds in the order of the indices, so repeated ones give the same bits on every run.
ACERLAB_LANES void scatter_line(const Instruction& op, const Place& place, int depth) {
  const std::int64_t stride = op.operands[0].depth_stride;
  const bool is_compensated = op.operands[3].data != nullptr || op.operands[3].is_scratch;
  for (int i = 0; i < depth; ++i) {
    const std::uint64_t index = wide_at(op, place, 2, i);
    if (index >= static_cast<std::uint64_t>(op.argument)) {
      for (int j = 0; j < op.argument; ++j) place.at(0, j * stride) = NAN;
      return;
    }
    float none = 0;
    float& total = place.at(0, static_cast<int>(index) * stride);
    float& excess =
        is_compensated ? place.at(3, static_cast<int>(index) * op.operands[3].depth_stride) : none;
    const float term = place.at(1, i * op.operands[1].depth_stride) - excess, before = total;
    total = before + term;
    excess = fabsf(total) < HUGE_VALF ? (total - before) - term : 0;
  }
}

ACERLAB_LANES float draw(const Instruction& op, const Place& place) {
  const auto purpose = static_cast<Purpose>(static_cast<int>(Purpose::kTensors) + 256 * op.argument);
  Random random(wide_at(op, place, 1), purpose, bits_of(place.at(2)),
                static_cast<std::uint32_t>(place.offset[3]));
  if (op.function == Function::kUniform) return random.uniform();
  // This is Marsaglia's polar method.
  for (;;) {
    const float x = 2 * random.uniform() - 1, y = 2 * random.uniform() - 1, radius = x * x + y * y;
    if (radius < 1 && radius > 0) return x * sqrtf(-2 * logf(radius) / radius);
  }
}

ACERLAB_LANES bool runs_by_entry(const Instruction& op) {
  return op.on_integers || op.function >= Function::kGather;
}

/// Computes one output of an instruction that has no vector form.
ACERLAB_LANES void run_entry(Function function, const Instruction& op, const Place& place, int depth) {
  constexpr float kLargestInteger = 0x1.fffffep30F;
  switch (function) {
    case Function::kGather:
      if (const std::uint64_t index = wide_at(op, place, 2); index < static_cast<std::uint64_t>(op.argument))
        return set_integer(place.at(0),
                           bits_of(place.at(1, static_cast<int>(index) * op.operands[1].depth_stride)));
      if (op.on_integers) return set_integer(place.at(0), INT32_MIN);
      place.at(0) = NAN;
      return;
    case Function::kScatter: return scatter_line(op, place, depth);
    case Function::kToFloat:
      place.at(0) = static_cast<float>(static_cast<std::int64_t>(wide_at(op, place, 1)));
      return;
    case Function::kToInteger:
      return set_integer(place.at(0),
                         fabsf(place.at(1)) <= kLargestInteger ? static_cast<int>(place.at(1)) : INT32_MIN);
    case Function::kPosition: return set_integer(place.at(0), static_cast<int>(place.offset[1]));
    case Function::kUniform:
    case Function::kNormal: place.at(0) = draw(op, place); return;
    default: return run_on_integers(op, place, depth);
  }
}

ACERLAB_LANES_END
