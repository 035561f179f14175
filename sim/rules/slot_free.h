// The slot-free observation, which identifies no slot or value (Daubigney, Geist and Pietquin 2012). belief.h
// describes the state that it is computed from, and explains cell, NONE and accepted values.
#pragma once

#include "kernels/view.h"
#include "sim/rules/belief.h"

namespace acerlab::sim {

/// Clamps to 1, because rounding can take a sum of probabilities just past it.
ACERLAB_HD inline float as_cell(float probability) { return probability > 1 ? 1 : probability; }

/// The progress of the search. If several apply, the first one is used.
enum GoalStatus : int {
  kOffered,     ///< the last venue offered has the accepted values
  kUnstated,    ///< no value is accepted
  kUnmatched,   ///< no row has the accepted values
  kSettled,     ///< no further question would narrow the matches
  kFewMatches,  ///< a question would narrow the matches, and there are fewer than Matches::kMany
  kManyMatches,
  kGoalStatuses,
};

ACERLAB_HD inline GoalStatus goal_status(const Tables& tables, const Belief& belief) {
  if (row_of(tables, belief.last_offered, all_of(belief.accepted)) != kNone) return kOffered;
  if (belief.accepted.empty()) return kUnstated;
  if (belief.matches.count == 0) return kUnmatched;
  if (!belief.matches.discriminable) return kSettled;
  return belief.matches.count < Matches::kMany ? kFewMatches : kManyMatches;
}

inline constexpr int kMostTopGoals = 3;

/// Returns the probabilities of the likeliest joint goals, which assign each search slot a value, dontcare or
/// NONE. Slots are independent, so a beam search over the slots is exact.
ACERLAB_HD inline Chances<kMostTopGoals> top_goals(const Tables& tables, const Belief& belief) {
  Chances<kMostTopGoals> top{{1}};
  for (int next = 0; next < belief.guesses.size();) {
    const int slot = belief.guesses[next].item.slot;
    Chances<kMostTopGoals> longer;
    for (; next < belief.guesses.size() && belief.guesses[next].item.slot == slot; ++next) {
      for (const float chance : top.of) longer.rank(chance * belief.guesses[next].belief);
    }
    if (tables.is_search(slot)) top = longer;
  }
  return top;
}

/// Writes the top goals' probabilities, the goal status, and the act type of the best one or two recognition
/// hypotheses. Returns the number of cells written.
ACERLAB_NOINLINE inline int observe_slot_free(const Tables& tables, const Belief& belief,
                                              kernels::Cell* cells) {
  int count = 0;
  const Chances<kMostTopGoals> top = top_goals(tables, belief);
  for (int rank = 0; rank < kMostTopGoals; ++rank) {
    if (rank < tables.top_goals && top[rank] >= kNegligible) cells[count++] = {rank, as_cell(top[rank])};
  }
  const int acts = tables.top_goals + kGoalStatuses;
  cells[count++] = {tables.top_goals + goal_status(tables, belief), 1};
  cells[count++] = {acts + static_cast<int>(belief.heard_first), 1};
  if (tables.top_goals == kMostTopGoals)
    cells[count++] = {acts + kUserActTypes + static_cast<int>(belief.heard_second), 1};
  return count;
}

}  // namespace acerlab::sim
