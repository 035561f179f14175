// The interface of an algorithm that runs as plain CPU code and learns from one time step at a time.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/safetensors.h"
#include "rl/environment.h"

namespace acerlab::rl {

/// One observation, as its nonzero entries, and the mask of allowed actions.
struct Observed {
  std::vector<kernels::Cell> cells;
  std::vector<float> mask;
};

struct ActionValue {
  Action action;
  double q;
};

/// Returns Q for each allowed action. The greedy policy takes the largest.
using QFunction = std::function<std::vector<ActionValue>(const Observed&)>;

/// Returns the action with the largest Q, or the first of them in a tie.
Action best_of(std::span<const ActionValue> values);

/// One transition. `after` is meaningless if the status is terminal.
struct Experience {
  const Observed& before;
  Action action;
  double reward;  ///< already multiplied by the reward scale
  Status status;
  const Observed& after;
};

class HostLearner {
 public:
  virtual ~HostLearner() = default;

  /// Returns the action to take in a training episode. All randomness must come from `random`.
  virtual Action explore(const Observed& observed, kernels::Random& random) const = 0;
  virtual void learn(const Experience& turn) = 0;
  virtual bool diverged() const = 0;

  /// Returns the arrays that the greedy policy needs.
  virtual ArrayFile policy() const = 0;
  /// Returns the complete state. Called only between episodes.
  virtual ArrayFile checkpoint() const = 0;
  /// Throws InputError, naming the file, if the checkpoint does not match this learner.
  virtual void restore(const ArrayFile& file) = 0;
};

}  // namespace acerlab::rl
