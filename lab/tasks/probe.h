// Random play on an environment, which finds the scales of its rewards and observations before training.
#pragma once

#include <algorithm>
#include <vector>

#include "rl/host_environment.h"

namespace acerlab::lab {

/// It plays when it is first asked for what the environment's bounds cannot tell.
class Probe {
 public:
  /// It takes 4,000 steps, or `most_steps` if that is fewer, rounded up to whole steps of a vector
  /// environment. The environment must outlive this.
  Probe(const rl::HostEnvironment& environment, double discount, int most_steps)
      : environment_(environment), discount_(discount), most_steps_(std::min(most_steps, 4000)) {}

  /// The power of two that brings the largest discounted return nearest to 4.
  double reward_scale();

  /// As in rl::Spaces. Each is empty if it would change nothing, and has one entry if all cells have the
  /// same.
  struct Scaling {
    std::vector<float> shifts, scales;
  };
  /// Brings bounded observations to about [-1, 1], unless they are near that size already. Throws InputError
  /// if float32 cannot tell a cell's values apart.
  Scaling observation_scaling();

  /// The steps played so far.
  int steps() const { return steps_; }

 private:
  void play();
  void play_episodes(rl::Episodes& episodes, int first, kernels::Random& random);
  void note_observations(const SparseRows& observation);

  const rl::HostEnvironment& environment_;
  double discount_;
  int most_steps_, steps_ = 0, episodes_ended_ = 0;
  double largest_return_ = 0;
  std::vector<float> largest_cells_;  // the size of each cell's value that was furthest from 0
};

}  // namespace acerlab::lab
