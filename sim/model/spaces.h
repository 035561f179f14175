// The names of a simulator's belief cells and actions.
#pragma once

#include "rl/environment.h"
#include "sim/model/vocabulary.h"

namespace acerlab::sim {

/// By Method.
const std::vector<std::string>& method_names();

rl::Spaces describe_spaces(const Tables& tables, const Vocabulary& vocabulary);

/// Those of a per-slot belief, whose nodes are these slots. The first are the `searched` ones.
rl::Spaces per_slot_spaces(const std::vector<std::string>& slots, int searched, bool master_actions,
                           int max_cells);

}  // namespace acerlab::sim
