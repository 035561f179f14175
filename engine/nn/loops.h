// Finds the steps of a model that must go through time one turn after another. All the others can take every
// turn of a batch at once.
#pragma once

#include <optional>
#include <vector>

#include "engine/nn/step.h"

namespace acerlab::nn {

/// States that depend on each other, with the steps between them. Everything here is the number of a step.
struct Loop {
  struct State {
    int before, after;
  };
  /// Describes a lone state whose next value is factor·state + term, where neither depends on the state.
  struct Linear {
    std::optional<int> factor;
    int term;
  };

  std::vector<State> states;
  std::vector<int> body;  ///< in order, without the states
  std::optional<Linear> linear;
  /// Whether the body is a linear layer on a lone state and then a gru, and no other step needs the first
  /// two.
  bool is_gru = false;
};

struct Schedule {
  /// All the steps. A state comes after everything that its loop reads from outside.
  std::vector<int> order;
  std::vector<Loop> loops;
};

/// Throws InputError unless every state is kept exactly once, and there are at most 64.
Schedule schedule_of(const std::vector<Step>& steps, const Readers& readers);

}  // namespace acerlab::nn
