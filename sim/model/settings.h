// The settings of the dialogue simulator, other than its domain. docs/glossary.md defines the terms.
#pragma once

#include <optional>

#include "sim/domains/domain.h"
#include "sim/rules/recogniser.h"

namespace acerlab::sim {

inline constexpr int kFirstRealEnv = 7, kLastEnv = 8;

struct Settings {
  int env =
      1;  ///< errors, masks and user behaviour: 1 to 6 are PyDial's benchmark, and 7 and 8 have real errors
  std::optional<double> error_rate;  ///< 0 to 0.5; overrides the error rate of `env`
  bool master_actions = true;        ///< whether the policy chooses the slots that an inform states
  std::optional<BeliefKind> belief;  ///< overrides the domain's default
  /// The reward penalty for each slot that an offer states but the user has neither mentioned nor
  /// constrained.
  float slot_cost = 0;
  std::optional<Users> users;  ///< overrides the default, which is the domain's, or with real errors people
  std::optional<Recogniser> recogniser;  ///< the real errors, if not those of DSTC2
};

}  // namespace acerlab::sim
