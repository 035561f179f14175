// What an algorithm that runs on the host must do, and no more.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/safetensors.h"
#include "rl/environment.h"

namespace acerlab::rl {

/// A row of a TimeStep.
struct Observed {
  std::vector<kernels::Cell> cells;
  std::vector<float> mask;
};

struct ActionValue {
  Action action;
  double q;
};

/// Q of each allowed master action. The greedy policy takes the largest.
using QFunction = std::function<std::vector<ActionValue>(const Observed&)>;

/// The first that no other beats.
Action best_of(std::span<const ActionValue> values);

/// One turn. What follows means nothing if the status is terminal.
struct Experience {
  const Observed& before;
  Action action;
  double reward;  ///< already scaled
  Status status;
  const Observed& after;
};

class HostLearner {
 public:
  virtual ~HostLearner() = default;

  /// The action to take in a training episode. Any draws come from `random`.
  virtual Action explore(const Observed& observed, kernels::Random& random) const = 0;
  virtual void learn(const Experience& turn) = 0;
  virtual bool diverged() const = 0;

  /// What the greedy policy needs.
  virtual ArrayFile policy() const = 0;
  /// All of its state between episodes.
  virtual ArrayFile checkpoint() const = 0;
  /// An InputError, naming the file, if it does not fit.
  virtual void restore(const ArrayFile& file) = 0;
};

}  // namespace acerlab::rl
