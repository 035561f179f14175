// Enumerates the goals (sets of search constraints) that a simulated user can start with.
#pragma once

#include <vector>

#include "sim/rules/tables.h"

namespace acerlab::sim {

struct GoalList {
  std::vector<GoalTable> goals;
  bool widened = false;  ///< whether a goal may match more than 3 rows
  int slot_sets = 0;     ///< how many combinations of search slots were enumerated, out of `all_slot_sets`
  int all_slot_sets = 0;
};

/// PyDial's benchmark draws three search slots (all, if there are fewer), gives each a value or dontcare, and
/// retries until 2 or 3 rows match. This function lists the possible outcomes with their probabilities, so
/// that a dialogue needs only one draw. It reads only the slots and values of `tables`.
///
/// If there are no such goals, or if `widens` is set and they reach under a third of the rows, any goal that
/// has a real value and matches at least 2 rows is allowed. If there are too many triples of slots to
/// enumerate, a fixed sample of them is used.
GoalList list_goals(const Tables& tables, bool widens);

}  // namespace acerlab::sim
