// The settings of the dialogue simulator, other than its domain. docs/glossary.md defines the terms.
#pragma once

#include <optional>

#include "sim/domains/domain.h"

namespace acerlab::sim {

struct Settings {
  int env = 1;                       ///< the benchmark setting, 1 to 6: error rate, masks and user behaviour
  std::optional<double> error_rate;  ///< 0 to 0.5; overrides the error rate of `env`
  bool master_actions = true;        ///< whether the policy chooses the slots that an inform states
  std::optional<BeliefKind> belief;  ///< overrides the domain's default
  /// The reward penalty for each slot that an offer states but the user has neither mentioned nor
  /// constrained.
  float slot_cost = 0;
  std::optional<Users> users;  ///< overrides the domain's default
};

}  // namespace acerlab::sim
