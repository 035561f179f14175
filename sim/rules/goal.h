// What a user wants, and the judge of whether they got it.
#pragma once

#include "sim/rules/database.h"

namespace acerlab::sim {

struct Goal {
  Items constraints;     ///< on search slots, in the order in which the user thinks of them
  int accepted = kNone;  ///< the venue that the user has settled on
  int rejected = kNone;  ///< the one that they turned down
  Bits requests = 0;     ///< the slots that they want to be told, `name` among them
  Bits filled = 0;       ///< those that they have been told
  int venue = kNone;     ///< what they were told for `name`
  List<Item, GoalTable::kConstraints + kMaxTurns> history;  ///< every real value that a slot has had

  /// The constraint on a slot: a value, kDontcare, or kNone if the slot is outside the goal.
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

  /// Calls `visit` with every constraint, those on the name too.
  template <class Visit>
  ACERLAB_HD void for_each_constraint(const Tables& tables, Visit visit) const {
    for (const Item item : constraints) visit(item);
    if (rejected != kNone) visit(Item{kNotName, rejected});
    if (accepted != kNone) visit(Item{tables.name, accepted});
  }
};

/// Fills a goal that is still empty.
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

  // The pool holds `name`, so a draw can add nothing.
  Bits pool = first_bits(tables.slots) & ~tables.searchable;
  goal.requests = bit(tables.name);
  for (int draws = rng.below(3); draws > 0 && pool != 0; --draws) {
    const Bits slot = bit(any_member(pool, rng));
    goal.requests |= slot;
    pool ^= slot;
  }
}

/// A value that a slot has not had yet, or kDontcare if it has had them all.
ACERLAB_HD inline int fresh_value(const Tables& tables, const Goal& goal, int slot, Rng& rng) {
  const int values = tables.slot[slot].values;
  int had = 0;
  for (const Item item : goal.history) had += item.slot == slot ? 1 : 0;
  if (had == values) return kDontcare;
  while (true) {
    if (const int value = rng.below(values); !goal.history.contains({slot, value})) return value;
  }
}

/// The judge: the user has every answer, about a venue that meets the goal as it now stands.
ACERLAB_HD inline bool is_met(const Tables& tables, const Goal& goal) {
  return goal.unfilled() == 0 && goal.allows(goal.venue) &&
         row_of(tables, goal.venue, all_of(goal.constraints)) != kNone;
}

}  // namespace acerlab::sim
