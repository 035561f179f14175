// The row kernel (see README.md) of AdamStep in kernels/adam.h. A row is one AdamPiece's block of weights.

ACERLAB_LANES_BEGIN

inline constexpr float kFirstRate = 0.1F;     ///< 1 − β₁
inline constexpr float kSecondRate = 0.001F;  ///< 1 − β₂
inline constexpr float kEpsilon = 1e-8F;

/// The coefficients of one step, shared by all the weights of a piece.
struct PieceStep {
  ACERLAB_LANES PieceStep(const AdamStep& op, int learner, int index) : piece(op.pieces(learner, index)) {
    piece.first_correction += kFirstRate * (1 - piece.first_correction);
    piece.second_correction += kSecondRate * (1 - piece.second_correction);
    piece.steps += 1;
    const auto steady = static_cast<float>(op.scalars(learner).steady_steps);
    const float fall = steady > 0 && piece.steps > steady ? steady / piece.steps : 1;
    rate = fall * op.scalars(learner).learning_rate / piece.first_correction;
    unbias = 1 / piece.second_correction;
    follow = 1 - op.scalars(learner).average_decay;
  }

  /// Updates a weight and its two moments. Returns 0, or NaN if they are no longer finite. `over_root(x, y)`
  /// must compute x / (√y + ε).
  template <class OverRoot>
  ACERLAB_LANES Floats apply(Floats gradient, Floats& first, Floats& second, Floats& weight,
                             OverRoot over_root) const {
    first += kFirstRate * (gradient - first);
    second += kSecondRate * (gradient * gradient - second);
    weight = weight - over_root(rate * first, second * unbias);
    return 0 * (weight + second);
  }
  ACERLAB_LANES Floats moved_average(Floats average, Floats weight) const {
    return average + follow * (weight - average);
  }

  AdamPiece piece;  ///< the piece's state after the step
  float rate;       ///< the learning rate times the first moment's bias correction
  float unbias;     ///< the second moment's bias correction
  float follow;     ///< 1 − average_decay
};

ACERLAB_LANES void step_piece(const AdamStep& op, int learner, int index) {
  PieceStep step(op, learner, index);
  const float scale = op.scale ? op.scale(learner) : 0;
  const float* gradients = op.gradient.row(learner, 0);
  const float* corrections = op.correction.row(learner, 0);
  float* first_moments = op.first_moment.row(learner, 0);
  float* second_moments = op.second_moment.row(learner, 0);
  float* weights = op.weights.row(learner, 0);
  float* averages = op.average.row(learner, 0);
  const int begin = index * AdamPiece::kSize;
  const int averaged = op.average.cols;

  Floats poison = 0;
  for (const Chunk at : Chunk(begin, std::min(begin + AdamPiece::kSize, op.weights.cols))) {
    const Floats gradient = at.load(gradients) + (scale != 0 ? scale * at.load(corrections) : 0);
    Floats first = at.load(first_moments);
    Floats second = at.load(second_moments);
    Floats weight = at.load(weights);
    poison += step.apply(gradient, first, second, weight,
                         [](Floats x, Floats y) { return x / (sqrt(y) + kEpsilon); });
    at.store(first_moments, first);
    at.store(second_moments, second);
    at.store(weights, weight);
    if (at.first() < averaged) {
      const Chunk in_average(at.first(), averaged);
      in_average.store(averages, step.moved_average(in_average.load(averages), weight));
    }
  }
  if (sum(poison) != 0) step.piece.diverged = 1;
  if (leads()) op.pieces(learner, index) = step.piece;
}

ACERLAB_LANES void adam_step(const AdamStep& op) {
  for_each_row(op.pieces, [&](int learner, int index) { step_piece(op, learner, index); });
}

ACERLAB_LANES_END
