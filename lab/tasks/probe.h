// Plays random actions in an environment before training, to measure the scale of rewards and observations.
#pragma once

#include <vector>

#include "rl/environment.h"

namespace acerlab::lab {

/// The probe plays lazily, only when a result cannot be derived from the environment's declared bounds.
class Probe {
 public:
  /// The probe takes 4,000 steps, rounded up to whole steps of a vector environment of `width`. The
  /// environment must outlive it.
  Probe(const rl::Environment& environment, double discount, int width = 0)
      : environment_(environment), discount_(discount), width_(width) {}

  /// Returns the power of two that brings the largest discounted return closest to 4.
  double reward_scale();
  /// Returns the power of two that brings the rewards' root mean square closest to 1/4, and no reward above
  /// about 8. Rare rewards so count for more beside the entropy bonus.
  double rms_reward_scale();

  /// An input is (raw - shift) / scale. A vector is empty if it has no effect, and has one entry if uniform.
  struct Scaling {
    std::vector<float> shifts, scales;
  };
  /// Returns a scaling that maps bounded observations to about [-1, 1], unless they are near that already.
  /// Throws InputError if an input's range is too narrow for float32.
  Scaling observation_scaling(const std::vector<double>& lows, const std::vector<double>& highs);

  /// Throws InputError if the environment breaks a rule.
  void play();
  int steps() const { return steps_; }

 private:
  void play_episodes(rl::Episodes& episodes, int first, kernels::Random& random);
  void note_observations(const SparseRows& observation);

  const rl::Environment& environment_;
  double discount_;
  int width_, steps_ = 0, episodes_ended_ = 0;
  double largest_reward_ = 0, largest_return_ = 0, squared_rewards_ = 0;
  std::vector<float> largest_cells_;  // the largest magnitude seen of each observation entry
};

}  // namespace acerlab::lab
