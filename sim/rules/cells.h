// The groups of cells that several kinds of belief have.
#pragma once

#include "sim/rules/slot_free.h"

namespace acerlab::sim {

/// Goes through an observation's cells in order, and writes those that are not zero.
struct CellWriter {
  kernels::Cell* cells;
  int count = 0;  ///< written so far
  int index = 0;  ///< of the next

  ACERLAB_HD void next(float value) {
    if (value != 0) cells[count++] = {index, as_cell(value)};
    ++index;
  }
  ACERLAB_HD void flag(bool set) { next(set ? 1 : 0); }
  /// None is set if `chosen` is not among them.
  ACERLAB_HD void one_of(int choices, int chosen) {
    if (chosen >= 0 && chosen < choices) cells[count++] = {index + chosen, 1};
    index += choices;
  }
};

/// How the user is searching, and what kind of move they made.
ACERLAB_HD inline void observe_manner(const Belief& belief, CellWriter& cells) {
  for (int method = 0; method < kMethods; ++method) cells.next(belief.method[method]);
  for (int act = 0; act < kDiscourseCells; ++act) cells.next(belief.discourse[act]);
}

inline constexpr int kQueryCells = 5;  ///< 0 rows, 1 row, 2 to 4, more; discriminable

ACERLAB_HD inline void observe_matches(Matches matches, CellWriter& cells) {
  cells.one_of(kQueryCells - 1, matches.count < 2 ? matches.count : 2 + matches.count / Matches::kMany);
  cells.flag(matches.discriminable);
}

/// What the tracker remembers or has concluded, which probabilities alone do not show.
ACERLAB_CALLED inline void observe_situation(const Tables& tables, const Belief& belief, CellWriter& cells) {
  cells.one_of(kGoalStatuses, goal_status(tables, belief));
  cells.one_of(kMethods, belief.mode);
  cells.one_of(kSystemActTypes, static_cast<int>(belief.last_act));
  if (!tables.per_slot_belief) cells.one_of(tables.informable, belief.last_asked);
  cells.one_of(kUserActTypes, static_cast<int>(belief.heard_first));
  cells.flag(belief.last_offered != kNone);
  cells.flag(belief.alternatives_asked);
  cells.flag(belief.wanted != 0);
  cells.flag(belief.name_is_likely);
}

}  // namespace acerlab::sim
