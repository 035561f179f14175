// The optimiser.
#pragma once

#include <utility>
#include <vector>

#include "engine/tensor.h"
#include "kernels/adam.h"

namespace acerlab {

/// Adam on flat weights, which it changes in place, fused with a moving average of them.
class Adam {
 public:
  /// A direction to descend: gradient + scale·correction, where the last two are optional.
  struct Direction {
    Tensor gradient;    ///< [learners, 1, size]
    Tensor correction;  ///< the same
    Tensor scale;       ///< [learners, 1, 1]
  };

  /// `weights` is [learners, 1, size], with one of `scalars` a learner. `average` is optional, and may follow
  /// only the leading weights.
  Adam(Tensor weights, const std::vector<kernels::AdamScalars>& scalars, Tensor average = {});

  /// One launch.
  void step(const Direction& direction) const;
  /// One for each learner. Steps that have been recorded take them too.
  void set_learning_rates(const std::vector<float>& rates) const;
  /// The op of a step, without its direction, for a kernel that steps the weights itself.
  kernels::AdamStep op() const;
  /// For each learner, whether a step has ever left a weight or a moment that is not finite.
  std::vector<bool> diverged() const;

  const Tensor& weights() const { return weights_; }
  const Tensor& average() const { return average_; }
  /// A copy of all its state, the weights too, for another stream of its GPU.
  Adam copied_to(Device device) const;

  /// All that a step changes, by name.
  NamedTensors state() const;

 private:
  Tensor weights_, average_, scalars_;
  Tensor first_moment_, second_moment_, pieces_;
};

}  // namespace acerlab
