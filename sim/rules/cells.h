// Writes the groups of cells (numbers of the observation) that several encodings of the belief state share.
#pragma once

#include "sim/rules/slot_free.h"

namespace acerlab::sim {

/// Writes an observation in sparse form: it visits the cells in order and stores the nonzero ones.
struct CellWriter {
  kernels::Cell* cells;
  int count = 0;  ///< the number of cells stored
  int index = 0;  ///< the dense index of the next cell

  ACERLAB_HD void next(float value) {
    if (value != 0) cells[count++] = {index, as_cell(value)};
    ++index;
  }
  ACERLAB_HD void flag(bool set) { next(set ? 1 : 0); }
  /// Writes a one-hot group, which is all zero if `chosen` is out of range.
  ACERLAB_HD void one_of(int choices, int chosen) {
    if (chosen >= 0 && chosen < choices) cells[count++] = {index + chosen, 1};
    index += choices;
  }
};

/// Writes the probabilities of each search method (by name, ...) and discourse act (thanks, ...).
ACERLAB_HD inline void observe_manner(const Belief& belief, CellWriter& cells) {
  for (int method = 0; method < kMethods; ++method) cells.next(belief.method[method]);
  for (int act = 0; act < kDiscourseCells; ++act) cells.next(belief.discourse[act]);
}

/// The cells per query: one-hot for 0, 1, 2 to 4 or more matching rows, then `Matches::discriminable`.
inline constexpr int kQueryCells = 5;

ACERLAB_HD inline void observe_matches(Matches matches, CellWriter& cells) {
  cells.one_of(kQueryCells - 1, matches.count < 2 ? matches.count : 2 + matches.count / Matches::kMany);
  cells.flag(matches.discriminable);
}

/// Writes the discrete state that the probabilities do not show, such as the last acts and the goal status.
ACERLAB_NOINLINE inline void observe_situation(const Tables& tables, const Belief& belief,
                                               CellWriter& cells) {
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
