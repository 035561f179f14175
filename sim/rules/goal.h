// A simulated user's goal, and the test of whether it was met. docs/glossary.md defines slot and venue.
#pragma once

#include "sim/rules/database.h"

namespace acerlab::sim {

struct Goal {
  Items constraints;     ///< the wanted values of search slots, in the order the user thinks of them
  int accepted = kNone;  ///< the venue that the user has settled on
  int rejected = kNone;  ///< the venue that the user turned down
  Bits requests = 0;     ///< the slots that the user wants to be told, always including `name`
  Bits filled = 0;       ///< the slots that the user has been told
  int venue = kNone;     ///< the venue name that the user was told
  List<Item, GoalTable::kConstraints + kMaxTurns> history;  ///< all constraints ever held, except dontcare

  /// Returns the constraint on a slot: a value, kDontcare, or kNone if the goal does not include the slot.
  ACERLAB_HD int wants(int slot) const {
    for (const Item item : constraints) {
      if (item.slot == slot) return item.value;
    }
    return kNone;
  }

  ACERLAB_HD void constrain(Item wanted) {
    if (wanted.value != kDontcare) history.push(wanted);
    for (Item& item : constraints) {
      if (item.slot != wanted.slot) continue;
      item = wanted;
      return;
    }
    constraints.push(wanted);
  }

  ACERLAB_HD Bits unfilled() const { return requests & ~filled; }
  ACERLAB_HD bool allows(int name) const {
    return name != rejected && (accepted == kNone || name == accepted);
  }

  ACERLAB_HD void forget_answers() {
    filled = 0;
    venue = kNone;
  }
  ACERLAB_HD void drop_name_constraints() { accepted = rejected = kNone; }

  /// Calls `visit` with every constraint, including the accepted and rejected venues.
  template <class Visit>
  ACERLAB_HD void for_each_constraint(const Tables& tables, Visit visit) const {
    for (const Item item : constraints) visit(item);
    if (rejected != kNone) visit(Item{kNotName, rejected});
    if (accepted != kNone) visit(Item{tables.name, accepted});
  }
};

/// Samples the constraints and requests of `goal`, which must be empty.
ACERLAB_HD inline void draw_goal(const Tables& tables, Rng& rng, Goal& goal) {
  const std::uint32_t ticket = rng.bits();
  int low = 0;
  for (int high = tables.goals - 1; low < high;) {
    const int middle = (low + high) / 2;
    const bool later = ticket > tables.goal[middle].up_to;
    low = later ? middle + 1 : low;
    high = later ? high : middle;
  }
  const auto& drawn = tables.goal[low].constraints;
  for (Bits left = first_bits(drawn.size()); left != 0;) {
    const int next = any_member(left, rng);
    left ^= bit(next);
    goal.constrain(drawn[next]);
  }

  // The pool includes `name`, which is always requested, so a draw may add nothing.
  Bits pool = first_bits(tables.slots) & ~tables.searchable;
  goal.requests = bit(tables.name);
  for (int draws = rng.below(3); draws > 0 && pool != 0; --draws) {
    const Bits slot = bit(any_member(pool, rng));
    goal.requests |= slot;
    pool ^= slot;
  }
}

/// Samples a value that the user has not yet wanted for `slot`. Returns kDontcare if none is left.
ACERLAB_HD inline int fresh_value(const Tables& tables, const Goal& goal, int slot, Rng& rng) {
  const int values = tables.slot[slot].values;
  int had = 0;
  for (const Item item : goal.history) had += item.slot == slot ? 1 : 0;
  if (had == values) return kDontcare;
  while (true) {
    if (const int value = rng.below(values); !goal.history.contains({slot, value})) return value;
  }
}

/// Returns whether the user has every answer, about a venue that meets their current constraints.
ACERLAB_HD inline bool is_met(const Tables& tables, const Goal& goal) {
  return goal.unfilled() == 0 && goal.allows(goal.venue) &&
         row_of(tables, goal.venue, all_of(goal.constraints)) != kNone;
}

}  // namespace acerlab::sim
