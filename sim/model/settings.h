// What, besides the domain, decides the dialogues of a simulator.
#pragma once

#include <optional>

#include "sim/domains/domain.h"

namespace acerlab::sim {

struct Settings {
  int env = 1;                       ///< 1 to 6: the benchmark's error rate, masks and kind of user
  std::optional<double> error_rate;  ///< 0 to 0.5, in place of the environment's
  bool master_actions = true;        ///< whether the policy chooses the slots that an inform states
  std::optional<BeliefKind> belief;  ///< in place of the domain's
  /// The charge for each slot that an offer states, and the user has neither asked for nor constrained.
  float slot_cost = 0;
  std::optional<Users> users;  ///< in place of the domain's
};

}  // namespace acerlab::sim
