// The names of a simulator's belief cells and actions.
#pragma once

#include "rl/environment.h"
#include "sim/model/vocabulary.h"

namespace acerlab::sim {

/// By Method.
const std::vector<std::string>& method_names();

rl::Spaces describe_spaces(const Tables& tables, const Vocabulary& vocabulary);

}  // namespace acerlab::sim
