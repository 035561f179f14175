// Every goal that a user can start with.
#pragma once

#include <vector>

#include "sim/rules/tables.h"

namespace acerlab::sim {

/// The benchmark draws three search slots (all, if there are fewer), gives each one of its values or
/// dontcare, and starts over until 2 or 3 rows match. This lists what can come of that, with its chance, so
/// that a dialogue takes one draw. Of the tables, only the slots and the values are read.
std::vector<GoalTable> list_goals(const Tables& tables);

}  // namespace acerlab::sim
