// The per-slot observation: cells (numbers) for the whole dialogue, then the same group of cells for each
// slot except the name. No cell depends on the names of slots or values, or on the column order.
// sim/model/spaces.cpp names the cells, and belief.h describes the state that they are computed from.
#pragma once

#include <algorithm>

#include "sim/rules/actions.h"
#include "sim/rules/cells.h"

namespace acerlab::sim {

inline constexpr int kSlotCells = 24;
/// A slot that users can ask about but not constrain uses only this many of its kSlotCells.
inline constexpr int kAskedCells = 7;

inline int most_per_slot_cells(const Tables& tables) {
  constexpr int kMostOfDialogue = 36;  // 70 dialogue cells, of which 34 are the zeros of five one-hot groups
  return kMostOfDialogue + kAskedCells * (tables.slots - 1) +
         (kSlotCells - kAskedCells) * (tables.informable - 1);
}

/// Maps a count into [0, 1), reaching ½ at `middle`. A logarithm would round differently across devices.
ACERLAB_HD inline float saturating(int count, int middle) {
  return static_cast<float>(count) / static_cast<float>(count + middle);
}

class PerSlotObserver {
 public:
  ACERLAB_HD PerSlotObserver(const Tables& tables, const Belief& belief)
      : tables_(tables), belief_(belief), query_(all_of(belief.accepted)) {
    offered_ = next_offer_ = row_of(tables, belief.last_offered, query_);
    if (offered_ == kNone) offered_ = row_of(tables, belief.last_offered);
    if (belief.matches.count == 0) return;
    if (next_offer_ == kNone) next_offer_ = find_match(tables, query_, [](int /*row*/) { return true; });
    for (int word = 0; word < tables.row_words; ++word) matches_ += rows_in(candidates(tables, query_, word));
  }

  ACERLAB_HD void dialogue(CellWriter& cells) const {
    observe_manner(belief_, cells);
    observe_situation(tables_, belief_, cells);
    observe_matches(belief_.matches, cells);
    const TopTwo name = belief_.leaders(tables_.name);
    cells.next(name.first.belief);
    cells.next(name.none);
    cells.next(belief_.requested[tables_.name]);

    const History& history = belief_.history;
    cells.next(saturating(history.turns - 1, 10));
    cells.flag(history.repeated);
    cells.next(saturating(history.repeats, 2));
    cells.next(saturating(matches_, 10));
    cells.next(saturating(belief_.accepted.size(), 3));
    cells.flag(belief_.accepted.size() >= kEnoughAccepted);
    cells.next(saturating(tables_.search_slots - belief_.accepted.size(), 3));

    // Actions that take no slot are scored from the dialogue's cells alone, so add maxima over the slots.
    float doubt = 0, requested = 0, missed = 0;
    int values = 0;
    for (const Item item : belief_.accepted) {
      doubt = std::max(doubt, 1 - belief_.leaders(item.slot).first.belief);
      values += item.value != kDontcare ? 1 : 0;
    }
    for (int i = 0; i < tables_.slots - 1; ++i) {
      requested = std::max(requested, belief_.requested[tables_.stated[i]]);
      if (i < tables_.search_slots) missed = std::max(missed, missed_by_offer(tables_.stated[i]));
    }
    cells.next(saturating(values, 2));
    cells.next(doubt);
    cells.next(requested);
    cells.next(missed);
  }

  ACERLAB_HD void slot(int slot, CellWriter& cells) const {
    const History& history = belief_.history;
    const int end = cells.index + kSlotCells;
    int accepted = kNone;
    for (const Item item : belief_.accepted) accepted = item.slot == slot ? item.value : accepted;
    cells.flag(true);
    cells.flag(accepted < kNone || belief_.requested[slot] > kPerhapsRequested);
    cells.next(belief_.requested[slot]);
    cells.flag(has(belief_.wanted, slot));
    cells.next(history.most_requested[slot]);
    cells.flag(has(history.told, slot));
    cells.flag(history.said.type == System::kOffer && has(history.said.slots(), slot));
    if (tables_.is_informable(slot)) informable(slot, cells);
    if (tables_.is_search(slot)) searched(slot, accepted, cells);
    cells.index = end;
  }

 private:
  static constexpr float kPerhapsRequested = 0.3F;

  ACERLAB_HD void informable(int slot, CellWriter& cells) const {
    int first = belief_.first_guess(slot);
    const Chances<kCompactCells> chances = compact_slot(belief_, first);
    for (const float chance : chances.of) cells.next(chance);
    cells.next(std::max(chances[0], chances[kCompactCells - 1]));
    cells.next(missed_by_offer(slot));
  }

  ACERLAB_HD void searched(int slot, int accepted, CellWriter& cells) const {
    const float split = accepted < kNone ? 0 : share_unlike_next_offer(slot);
    cells.flag(true);
    cells.flag(belief_.last_asked == slot);
    cells.next(saturating(belief_.history.times_asked[slot], 2));
    cells.flag(accepted != kNone);
    cells.flag(accepted < kNone);
    cells.flag(accepted < kNone && matches_ == 0 && matches_without(slot));
    cells.flag(split > 0);
    cells.next(split);
    cells.next(tables_.slot[slot].variety);
    cells.next(saturating(tables_.slot[slot].values, 8));
  }

  /// Returns the probability that the user wants a value of `slot` that the offered row does not have.
  ACERLAB_HD float missed_by_offer(int slot) const {
    if (offered_ == kNone) return 0;
    float total = 0;
    for (const auto [item, chance] : belief_.guesses)
      total += item.slot == slot && item.value < kNone && !tables_.holds(offered_, item) ? chance : 0;
    return total;
  }

  /// Returns the fraction of matching rows that differ in `slot` from the row that would be offered next.
  ACERLAB_HD float share_unlike_next_offer(int slot) const {
    if (matches_ < 2) return 0;
    const Item own{slot, tables_.first_value(next_offer_, slot)};
    int alike = own.value == kNotAvailable ? 1 : 0;
    for (int word = 0; own.value != kNotAvailable && word < tables_.row_words; ++word)
      alike += rows_in(candidates(tables_, query_, word) & tables_.rows_with(own, word));
    return static_cast<float>(matches_ - alike) / static_cast<float>(matches_);
  }

  ACERLAB_HD bool matches_without(int slot) const {
    Items others = belief_.accepted;
    others.erase_if([slot](Item item) { return item.slot == slot; });
    return survey(tables_, all_of(others)).count > 0;
  }

  const Tables& tables_;
  const Belief& belief_;
  Query query_;
  int offered_;     // the row last offered, or kNone
  int next_offer_;  // `offered_` if it matches the query, otherwise the first matching row, or kNone
  int matches_ = 0;
};

/// Writes the nonzero cells in ascending order of index, and returns how many there are.
ACERLAB_NOINLINE inline int observe_per_slot(const Tables& tables, const Belief& belief,
                                             kernels::Cell* cells) {
  const PerSlotObserver observer(tables, belief);
  CellWriter out{cells};
  observer.dialogue(out);
  for (int i = 0; i < tables.slots - 1; ++i) observer.slot(tables.stated[i], out);
  return out.count;
}

}  // namespace acerlab::sim
