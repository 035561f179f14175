// AdamStep (kernels/adam.h) for one AdamPiece per warp, with 16-byte loads that are all in flight at once.
#pragma once

#include "kernels/adam.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/adam-inl.h"

ACERLAB_LANES_BEGIN

/// One thread's elements of a piece, from one of Adam's vectors. Elements past the vector's end are zeros.
class PieceShare {
 public:
  static constexpr int kSize = AdamPiece::kSize / kWarp;

  __device__ __forceinline__ PieceShare(const float* vector, int length, int piece)
      : start_(piece * AdamPiece::kSize + 4 * static_cast<int>(threadIdx.x % kWarp)), left_(length - start_) {
#pragma unroll
    for (int i = 0; i < kSize / 4; ++i)
      fours_[i] = 4 * kWarp * i < left_ ? reinterpret_cast<const Four*>(vector + start_)[kWarp * i] : Four{};
  }
  __device__ __forceinline__ void store(float* vector) const {
#pragma unroll
    for (int i = 0; i < kSize / 4; ++i) {
      if (4 * kWarp * i < left_) reinterpret_cast<Four*>(vector + start_)[kWarp * i] = fours_[i];
    }
  }
  __device__ float& operator[](int i) { return fours_[i / 4].at[i % 4]; }

 private:
  struct alignas(16) Four {
    float at[4];
  };

  int start_;
  int left_;  // the vector's remaining length from `start_`
  Four fours_[kSize / 4];
};

/// The vectors must be aligned to 16 bytes, with sizes that are multiples of four. This avoids IEEE division
/// and square root, which take a slow path at zero, the value of most of a sparse layer's moments.
__device__ __forceinline__ void step_wide_piece(const AdamStep& op, int learner, int index) {
  const auto of = [learner](const auto& vector) { return vector.row(learner, 0); };
  const float scale = op.scale ? op.scale(learner) : 0;
  const int size = op.weights.cols;
  PieceShare gradients(of(op.gradient), size, index),
      corrections(of(op.correction), scale != 0 ? size : 0, index);
  PieceShare first(of(op.first_moment), size, index), second(of(op.second_moment), size, index);
  PieceShare weights(of(op.weights), size, index), average(of(op.average), op.average.cols, index);
  PieceStep step(op, learner, index);
  const auto over_root = [&step](float x, float y) {
    return __fdividef(x, (y > FLT_MIN ? y * rsqrtf(y) : 0) + step.epsilon);
  };

  float poison = 0;
#pragma unroll
  for (int i = 0; i < PieceShare::kSize; ++i) {
    poison += step.apply(gradients[i] + scale * corrections[i], first[i], second[i], weights[i], over_root);
    average[i] = step.moved_average(average[i], weights[i]);
  }
  first.store(of(op.first_moment));
  second.store(of(op.second_moment));
  weights.store(of(op.weights));
  average.store(of(op.average));
  if (__any_sync(kFullWarp, poison != 0) != 0) step.piece.diverged = 1;
  if (threadIdx.x % kWarp == 0) op.pieces(learner, index) = step.piece;
}

ACERLAB_LANES_END
