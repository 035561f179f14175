// The row kernel (see README.md) of AdamStep in kernels/adam.h. A row is one AdamPiece's block of weights.

ACERLAB_LANES_BEGIN

/// Returns cos(πx) for x from 0 to 1. Unlike a GPU's own cosine, the series needs no stack.
ACERLAB_LANES float cospi(float x) {
  const float angle = 3.14159265F * (0.5F - x);
  float sine = 1;
  for (int n = 10; n > 0; n -= 2) sine = 1 - sine * angle * angle * (1.0F / static_cast<float>(n * (n + 1)));
  return std::max(sine * angle, -1.0F);
}

/// Returns the share of the learning rate that is left at this update, which counts from 1.
ACERLAB_LANES float scheduled(const AdamStep& op, int learner, float update) {
  const AdamScalars& own = op.scalars(learner);
  if (const auto steady = static_cast<float>(own.steady_steps); own.schedule == Schedule::kInverseTime)
    return steady > 0 && update > steady ? steady / update : 1;
  const float now = own.clock == AdamScalars::Clock::kEpisodes ? static_cast<float>(op.episodes(learner))
                    : own.clock == AdamScalars::Clock::kSteps  ? static_cast<float>(op.steps(learner))
                                                               : update - 1;
  const float done = std::min(now / static_cast<float>(own.schedule_length), 1.0F);
  return own.schedule == Schedule::kLinear ? 1 - done : (1 + cospi(done)) / 2;
}

/// The coefficients of one step, shared by all the weights of a piece.
struct PieceStep {
  ACERLAB_LANES PieceStep(const AdamStep& op, int learner, int index) : piece(op.pieces(learner, index)) {
    const AdamScalars& own = op.scalars(learner);
    first_rate = static_cast<float>(1 - own.beta1);
    second_rate = static_cast<float>(1 - own.beta2);
    epsilon = own.epsilon;
    piece.first_correction += first_rate * (1 - piece.first_correction);
    piece.second_correction += second_rate * (1 - piece.second_correction);
    piece.steps += 1;
    const float learning_rate = scheduled(op, learner, piece.steps) * own.learning_rate;
    rate = learning_rate / piece.first_correction;
    kept = 1 - learning_rate * own.weight_decay;
    unbias = 1 / piece.second_correction;
    follow = 1 - own.average_decay;
  }

  /// Updates a weight and its two moments. Returns 0, or NaN if they are no longer finite. `over_root(x, y)`
  /// must compute x / (√y + ε).
  template <class OverRoot>
  ACERLAB_LANES Floats apply(Floats gradient, Floats& first, Floats& second, Floats& weight,
                             OverRoot over_root) const {
    first += first_rate * (gradient - first);
    second += second_rate * (gradient * gradient - second);
    weight = kept * weight - over_root(rate * first, second * unbias);
    return 0 * (weight + second);
  }
  ACERLAB_LANES Floats moved_average(Floats average, Floats weight) const {
    return average + follow * (weight - average);
  }

  AdamPiece piece;                ///< the piece's state after the step
  float rate;                     ///< the learning rate times the first moment's bias correction
  float unbias;                   ///< the second moment's bias correction
  float first_rate, second_rate;  ///< 1 − β₁ and 1 − β₂
  float epsilon;
  float kept;    ///< the share of a weight that decay leaves
  float follow;  ///< 1 − average_decay
};

/// One learner's gradient + scale·correction.
struct Direction {
  ACERLAB_LANES Direction(const AdamStep& op, int learner)
      : gradients(op.gradient.row(learner, 0)),
        corrections(op.correction.row(learner, 0)),
        scale(op.scale ? op.scale(learner) : 0) {}
  ACERLAB_LANES Floats at(Chunk chunk) const {
    return chunk.load(gradients) + (scale != 0 ? scale * chunk.load(corrections) : 0);
  }

  const float *gradients, *corrections;
  float scale;
};

ACERLAB_LANES Chunk chunks_of_piece(const AdamStep& op, int index) {
  return {index * AdamPiece::kSize, std::min((index + 1) * AdamPiece::kSize, op.weights.cols)};
}

/// Returns the sum of the direction's squares in every `step`th piece from `first`.
ACERLAB_LANES float squared_norm(const AdamStep& op, int learner, int first, int step) {
  const Direction direction(op, learner);
  Floats total = 0;
  for (int index = first; index < op.pieces.rows; index += step) {
    Floats own = 0;
    for (const Chunk at : chunks_of_piece(op, index)) own += direction.at(at) * direction.at(at);
    total += own;
  }
  return sum(total);
}

ACERLAB_LANES float clipping_factor(const AdamStep& op, int learner, float squares) {
  const float most = op.scalars(learner).max_norm;
  return most > 0 && squares > most * most ? most / std::sqrt(squares) : 1;
}

ACERLAB_LANES void step_piece(const AdamStep& op, int learner, int index, float factor) {
  PieceStep step(op, learner, index);
  const Direction direction(op, learner);
  float* first_moments = op.first_moment.row(learner, 0);
  float* second_moments = op.second_moment.row(learner, 0);
  float* weights = op.weights.row(learner, 0);
  float* averages = op.average.row(learner, 0);
  const int averaged = step.follow > 0 ? op.average.cols : 0;

  Floats poison = 0;
  for (const Chunk at : chunks_of_piece(op, index)) {
    const Floats gradient = factor * direction.at(at);
    Floats first = at.load(first_moments);
    Floats second = at.load(second_moments);
    Floats weight = at.load(weights);
    poison += step.apply(gradient, first, second, weight,
                         [&](Floats x, Floats y) { return x / (sqrt(y) + step.epsilon); });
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

ACERLAB_LANES_END
