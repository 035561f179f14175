// The belief as the sparse vector that a policy sees.
#pragma once

#include <algorithm>

#include "kernels/view.h"
#include "sim/rules/slot_free.h"

namespace acerlab::sim {

inline constexpr int kDiscourseCells = kSaysBye;
inline constexpr int kQueries = 5;     ///< with the likeliest accepted value, the likeliest two, and so on
inline constexpr int kQueryCells = 5;  ///< 0 rows, 1 row, 2 to 4, more; discriminable

/// A compact belief gives a slot its largest few probabilities of values, then those of NONE and dontcare.
inline constexpr int kCompactValues = 3;
inline constexpr int kCompactCells = kCompactValues + 2;

/// A situated belief has five groups of cells of which at most one is set, and four flags.
inline constexpr int kMostSituationCells = 5 + 4;

/// The most cells that `observe` writes. No act is evidence of a restart or of silence, and without noise the
/// user has one method and one discourse act at a time.
inline int most_cells(const Tables& tables) {
  if (tables.top_goals > 0) return 2 * tables.top_goals;
  const bool noisy = tables.noise != nullptr;
  const int methods = noisy ? kMethods - 1 : 2;
  const int discourses = noisy ? kDiscourseCells - 1 : 1;
  const int goals = tables.compact_belief
                        ? std::min(tables.most_goal_cells, kCompactCells * tables.informable)
                        : tables.most_goal_cells;
  const int situation = tables.situated_belief ? kMostSituationCells : 0;
  return goals + methods + discourses + tables.slots + 1 + 2 * kQueries + situation;
}

/// The compact cells of the slot whose guesses start at `next`, which moves on to the next slot's.
ACERLAB_HD inline Chances<kCompactCells> compact_slot(const Belief& belief, int& next) {
  Chances<kCompactCells> cells;
  const int slot = belief.guesses[next].item.slot;
  for (; next < belief.guesses.size() && belief.guesses[next].item.slot == slot; ++next) {
    const auto [item, chance] = belief.guesses[next];
    if (item.value >= kNone) {
      cells[item.value == kNone ? kCompactValues : kCompactValues + 1] = chance;
    } else {
      cells.rank(chance, kCompactValues);
    }
  }
  return cells;
}

/// As `observe`, from the cell `index` on: what the tracker remembers or has concluded, which probabilities
/// alone do not show.
ACERLAB_CALLED inline int observe_situation(const Tables& tables, const Belief& belief, int index,
                                            kernels::Cell* cells) {
  int count = 0;
  const auto one_of = [&](int choices, int chosen) {
    if (chosen >= 0 && chosen < choices) cells[count++] = {index + chosen, 1};
    index += choices;
  };
  const auto flag = [&](bool set) { one_of(1, set ? 0 : -1); };
  one_of(kGoalStatuses, goal_status(tables, belief));
  one_of(kMethods, belief.mode);
  one_of(kSystemActTypes, static_cast<int>(belief.last_act));
  one_of(tables.informable, belief.last_asked);
  one_of(kUserActTypes, static_cast<int>(belief.heard_first));
  flag(belief.last_offered != kNone);
  flag(belief.alternatives_asked);
  flag(belief.wanted != 0);
  flag(belief.name_is_likely);
  return count;
}

/// Writes the cells that are not zero, with rising indices, and gives their number.
ACERLAB_HD inline int observe(const Tables& tables, const Belief& belief, kernels::Cell* cells) {
  if (tables.top_goals > 0) return observe_slot_free(tables, belief, cells);
  int count = 0;
  int index = 0;
  const auto next = [&](float value) {
    if (value != 0) cells[count++] = {index, as_cell(value)};
    ++index;
  };
  if (tables.compact_belief) {
    for (int guess = 0; guess < belief.guesses.size();) {
      const Chances<kCompactCells> slot = compact_slot(belief, guess);
      for (const float chance : slot.of) next(chance);
    }
  } else {
    for (const Guess& guess : belief.guesses)
      cells[count++] = {tables.cell(guess.item), as_cell(guess.belief)};
    index = tables.goal_cells;
  }
  for (int method = 0; method < kMethods; ++method) next(belief.method[method]);
  for (int act = 0; act < kDiscourseCells; ++act) next(belief.discourse[act]);
  for (int i = 0; i < tables.slots; ++i) next(belief.requested[tables.requestable[i]]);
  next(belief.last_act == System::kNoMatch || belief.last_act == System::kNoMore ? 1 : 0);
  next(belief.last_act == System::kOffer ? 1 : 0);

  const Item* accepted = belief.accepted.begin();
  for (int k = 1; k <= kQueries; ++k, index += kQueryCells) {
    const Matches matches =
        k < belief.accepted.size() ? survey(tables, {accepted, accepted + k}) : belief.matches;
    const int size = matches.count < 2 ? matches.count : 2 + matches.count / Matches::kMany;
    cells[count++] = {index + size, 1};
    if (matches.discriminable) cells[count++] = {index + kQueryCells - 1, 1};
  }
  return count + (tables.situated_belief ? observe_situation(tables, belief, index, cells + count) : 0);
}

}  // namespace acerlab::sim
