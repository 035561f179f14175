// Encodes the belief state (belief.h) as the sparse vector that a policy sees. Each entry is called a cell.
#pragma once

#include <algorithm>

#include "kernels/view.h"
#include "sim/rules/per_slot.h"

namespace acerlab::sim {

inline constexpr int kQueries = 5;  ///< table queries: by the likeliest constraint, the likeliest two, ...

/// `observe_situation` writes five one-hot groups and four flags.
inline constexpr int kMostSituationCells = 5 + 4;

/// Returns an upper bound on the cells that `observe` writes. The cells for "restart" and "silence" are never
/// set. Without recognition errors, the user has one search method and one discourse act at a time.
inline int most_cells(const Tables& tables) {
  if (tables.top_goals > 0) return 2 * tables.top_goals;
  if (tables.per_slot_belief) return most_per_slot_cells(tables);
  const bool noisy = tables.noise != nullptr;
  const int methods = noisy ? kMethods - 1 : 2;
  const int discourses = noisy ? kDiscourseCells - 1 : 1;
  const int goals = tables.compact_belief ? std::min(tables.max_goal_cells, kCompactCells * tables.informable)
                                          : tables.max_goal_cells;
  const int situation = tables.situated_belief ? kMostSituationCells : 0;
  return goals + methods + discourses + tables.slots + 1 + 2 * kQueries + situation;
}

/// Writes the nonzero cells in ascending order of index, and returns how many there are.
ACERLAB_HD inline int observe(const Tables& tables, const Belief& belief, kernels::Cell* cells) {
  if (tables.top_goals > 0) return observe_slot_free(tables, belief, cells);
  if (tables.per_slot_belief) return observe_per_slot(tables, belief, cells);
  CellWriter out{cells};
  if (tables.compact_belief) {
    for (int guess = 0; guess < belief.guesses.size();) {
      const Chances<kCompactCells> slot = compact_slot(belief, guess);
      for (const float chance : slot.of) out.next(chance);
    }
  } else {
    for (const Guess& guess : belief.guesses)
      cells[out.count++] = {tables.cell(guess.item), as_cell(guess.belief)};
    out.index = tables.goal_cells;
  }
  observe_manner(belief, out);
  for (int i = 0; i < tables.slots; ++i) out.next(belief.requested[tables.requestable[i]]);
  out.flag(belief.last_act == System::kNoMatch || belief.last_act == System::kNoMore);
  out.flag(belief.last_act == System::kOffer);

  const Item* accepted = belief.accepted.begin();
  for (int k = 1; k <= kQueries; ++k)
    observe_matches(k < belief.accepted.size() ? survey(tables, {accepted, accepted + k}) : belief.matches,
                    out);
  if (tables.situated_belief) observe_situation(tables, belief, out);
  return out.count;
}

}  // namespace acerlab::sim
