// Names the entries (cells) of a simulator's observation, and its actions.
#pragma once

#include "rl/environment.h"
#include "sim/model/vocabulary.h"

namespace acerlab::sim {

/// Returns the names of the user's search methods, indexed by Method (sim/rules/belief.h).
const std::vector<std::string>& method_names();

rl::Spaces describe_spaces(const Tables& tables, const Vocabulary& vocabulary);

/// Describes the observation of sim/rules/per_slot.h over `slots`, whose first `searched` are search slots.
rl::Spaces per_slot_spaces(const std::vector<std::string>& slots, int searched, bool master_actions,
                           int max_cells);

}  // namespace acerlab::sim
