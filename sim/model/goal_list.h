// Every goal that a user can start with.
#pragma once

#include <vector>

#include "sim/rules/tables.h"

namespace acerlab::sim {

struct GoalList {
  std::vector<GoalTable> goals;
  bool widened = false;  ///< whether a goal may match more than 3 rows
  int slot_sets = 0;     ///< the sets of search slots that were tried
  int all_slot_sets = 0;
};

/// The benchmark draws three search slots (all, if there are fewer), gives each one of its values or
/// dontcare, and starts over until 2 or 3 rows match. This lists what can come of that, with its chance, so
/// that a dialogue takes one draw. Of the tables, only the slots and the values are read.
///
/// Where there are no such goals, or if it `widens` where they reach under a third of the rows, the rule is
/// widened to any goal that names a value and matches 2 rows or more. Where there are too many sets of three
/// slots to go through, a fixed sample stands in.
GoalList list_goals(const Tables& tables, bool widens = true);

}  // namespace acerlab::sim
