// The Adam optimiser. Each of the `learners` is an independent model with its own weights and settings.
#pragma once

#include <vector>

#include "engine/tensor.h"
#include "kernels/adam.h"

namespace acerlab {

/// Updates flat weights in place, and an exponential moving average of them in the same kernel.
class Adam {
 public:
  /// The descent direction is gradient + scale·correction. The last two are optional.
  struct Direction {
    Tensor gradient;    ///< [learners, 1, size]
    Tensor correction;  ///< [learners, 1, size]
    Tensor scale;       ///< [learners, 1, 1]
  };

  /// `weights` is [learners, 1, size], and `scalars` has one entry per learner. `average` is optional, and
  /// may be shorter than `weights`, in which case it tracks their prefix.
  Adam(Tensor weights, const std::vector<kernels::AdamScalars>& scalars, Tensor average = {});

  /// `episodes` (i32) and `steps` (u64), [learners, 1, 1], are needed only by a schedule that counts them.
  void step(const Direction& direction, const Tensor& episodes = {}, const Tensor& steps = {}) const;
  /// Returns whether a step needs more than `op` gives and the direction's own piece.
  bool needs_more_than_a_piece() const { return clipped_ > 0 || counts_; }
  /// Takes one rate per learner. Steps that are already recorded (engine/recording.h) use the new rates too.
  void set_learning_rates(const std::vector<float>& rates) const;
  /// Returns the kernel arguments of a step, less the direction, for a kernel that applies Adam itself.
  kernels::AdamStep op() const;
  /// Returns, per learner, whether any step has produced a non-finite weight or moment.
  std::vector<bool> diverged() const;

  const Tensor& weights() const { return weights_; }
  const Tensor& average() const { return average_; }
  /// Returns a deep copy, including the weights, for another stream of the same GPU.
  Adam copied_to(Device device) const;

  /// Returns every tensor that a step modifies, by name.
  NamedTensors state() const;

 private:
  Tensor weights_, average_, scalars_;
  Tensor first_moment_, second_moment_, pieces_;
  int clipped_ = 0;      // the number of learners whose gradients are clipped
  bool counts_ = false;  // whether any has a schedule in episodes or steps
};

}  // namespace acerlab
