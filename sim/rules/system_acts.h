// Expands a policy's summary action into the system's full dialogue act. docs/glossary.md defines the terms.
#pragma once

#include "kernels/episode.h"
#include "sim/rules/actions.h"

namespace acerlab::sim {

/// Builds one system act in `act`, which must be empty.
class Composer {
 public:
  ACERLAB_HD Composer(const Tables& tables, const Belief& belief, Rng& rng, SystemAct& act)
      : tables_(tables), belief_(belief), rng_(rng), act_(act) {}

  /// If `payload` is given, an offer states the venue's name and exactly the slots whose bits are set in it.
  ACERLAB_HD void take(SummaryAction action, const Bits* payload = nullptr) {
    payload_ = payload;
    switch (action.move) {
      case Move::kRequest: return request(action.slot);
      case Move::kConfirm: return confirm(belief_.leaders(action.slot));
      case Move::kSelect: return select(belief_.leaders(action.slot));
      case Move::kInform: return offer(row_of(tables_, belief_.last_offered, all_of(belief_.accepted)));
      case Move::kInformByname:
        return answer(belief_.name_is_likely ? belief_.leaders(tables_.name).first.item.value
                                             : belief_.last_offered);
      case Move::kInformRequested: return answer(belief_.last_offered);
      case Move::kInformAlternatives: return offer_alternative();
      case Move::kReqmore: return say(System::kReqmore);
      case Move::kBye: return say(System::kBye);
    }
  }

  template <class... Item>
  ACERLAB_HD void say(System type, Item... items) {
    act_.type = type;
    (act_.items.push(items), ...);
  }

  ACERLAB_HD void request(int slot) { say(System::kRequest, Item{slot, kNone}); }
  /// A person is never asked about a value that is barely believed, but gets an open question.
  ACERLAB_HD void confirm(const TopTwo& slot) {
    is_faint(slot.first) ? request(slot.first.item.slot) : say(System::kConfirm, slot.first.item);
  }
  ACERLAB_HD void select(const TopTwo& slot) {
    is_faint(slot.second) ? confirm(slot) : say(System::kSelect, slot.first.item, slot.second.item);
  }

  /// Offers `row`. If that is kNone or was turned down, picks a row that matches the user's accepted
  /// constraints.
  ACERLAB_NOINLINE void offer(int row = kNone) {
    if (belief_.matches.count == 0) return no_match();
    const auto may_offer = [this](int match) { return !is_declined(tables_, belief_, tables_.venue(match)); };
    if (row == kNone || !may_offer(row)) row = pick_match(tables_, all_of(belief_.accepted), rng_, may_offer);
    if (row == kNone) return no_more();
    if (payload_ != nullptr) return describe(row, payload_slots());
    Bits available = 0;
    for (Bits left = at_most(kMostSlots, accepted_slots(), rng_); left != 0;) {
      const int slot = pop_lowest(left);
      available |= tables_.value(row, slot) != kNotAvailable ? bit(slot) : 0;
    }
    describe(row, available);
  }

  ACERLAB_NOINLINE void offer_alternative() {
    const int row = pick_match(tables_, all_of(belief_.accepted), rng_, [this](int match) {
      return !belief_.offered.contains(tables_.venue(match)) &&
             !is_declined(tables_, belief_, tables_.venue(match));
    });
    if (row == kNone && belief_.matches.count != 0) return no_more();
    offer(row);
  }

  /// States the slots that the user asked about `venue`. If that is kNone or kDontcare, any venue is used.
  ACERLAB_NOINLINE void answer(int venue) {
    if (tables_.people) return answer_person(venue);
    const int row = venue < kNone ? row_of(tables_, venue) : rng_.below(tables_.rows);
    if (row == kNone) return say(System::kNoMatch, Item{tables_.name, venue});
    describe(row, asked_slots());
  }

 private:
  /// The maximum number of slots, besides the name, that an act states when there is no payload.
  static constexpr int kMostSlots = 5;

  static constexpr int kMostNamesakes = 6;

  ACERLAB_HD bool is_faint(const Guess& guess) const {
    constexpr float kBarelyBelieved = 0.15F;
    return tables_.people && guess.belief < kBarelyBelieved;
  }

  ACERLAB_HD Bits asked_slots() {
    if (payload_ != nullptr) return payload_slots();
    if (belief_.wanted == 0) return bit(rng_.below(tables_.slots));
    return at_most(kMostSlots, belief_.wanted & ~bit(tables_.name), rng_);
  }

  /// Answers a user of people.h, or a real one. A venue that violates their constraints is described only
  /// while they are asking about it by name, and the answer then includes the violated slots.
  ACERLAB_HD void answer_person(int name) {
    const Query accepted = all_of(belief_.accepted);
    const bool fits = row_of(tables_, name, accepted) != kNone;
    if (!fits && (belief_.mode != kByName || name >= kNone)) return offer();
    const bool is_asked_about = belief_.mode == kByName && (belief_.name_is_likely || belief_.wanted != 0);
    if (!is_asked_about && is_declined(tables_, belief_, name)) return offer();
    List<int, kMostNamesakes> rows;
    find_named(tables_, name, fits ? accepted : Query{}, [&](int row) {
      rows.push(row);
      return rows.full() || !tables_.is_ambiguous(name);
    });
    if (rows.empty()) return say(System::kNoMatch, Item{tables_.name, name});
    if (rows.size() > 1) {
      for (const int row : rows) say(System::kSelect, Item{tables_.name, tables_.venue(row)});
      return;
    }
    Bits slots = asked_slots();
    const bool is_news = tables_.venue(rows[0]) != belief_.last_offered || belief_.wanted == 0;
    for (const Item item : belief_.accepted)
      slots |= is_news && item.value != kDontcare && !tables_.holds(rows[0], item) ? bit(item.slot) : 0;
    describe(rows[0], slots);
  }

  ACERLAB_HD Bits accepted_slots() const {
    Bits slots = 0;
    for (const Item item : belief_.accepted) slots |= bit(item.slot);
    return slots;
  }

  ACERLAB_HD Bits payload_slots() const {
    Bits slots = 0;
    for (int i = 0; i < tables_.slots - 1; ++i) slots |= has(*payload_, i) ? bit(tables_.stated[i]) : 0;
    return slots;
  }

  /// A person is told all that they have asked, and nothing else twice. A question about the venue on offer
  /// gets only what they may have asked.
  ACERLAB_NOINLINE void describe(int row, Bits slots) {
    constexpr float kPerhapsAsked = 0.1F;
    if (tables_.people && tables_.venue(row) == belief_.last_offered) {
      slots &= ~belief_.duties.told;
      for (int slot = 0; belief_.wanted != 0 && slot < tables_.slots; ++slot) {
        if (belief_.requested[slot] < kPerhapsAsked) slots &= ~bit(slot);
      }
    }
    if (tables_.people) slots |= belief_.wanted;
    say(System::kOffer);
    for (Bits left = slots | bit(tables_.name); left != 0;) {
      const int slot = pop_lowest(left);
      act_.items.push({slot, tables_.value(row, slot)});
    }
  }

  ACERLAB_HD void no_match() {
    say(System::kNoMatch);
    for (const Item item : belief_.accepted) {
      if (item.value != kDontcare) act_.items.push(item);
    }
  }

  /// Lists the matching venues, all of which have been offered. Only a real user can see more than fit in the
  /// act.
  ACERLAB_HD void no_more() {
    say(System::kNoMore);
    find_match(tables_, all_of(belief_.accepted), [this](int row) {
      if (const Item listed{kNotName, tables_.venue(row)}; !act_.items.contains(listed))
        act_.items.push(listed);
      return act_.items.size() == kMaxSlots - kMostSlots;
    });
    const Bits stated = at_most(kMostSlots, accepted_slots(), rng_);
    for (const Item item : belief_.accepted) {
      if (has(stated, item.slot)) act_.items.push(item);
    }
  }

  const Tables& tables_;
  const Belief& belief_;
  Rng& rng_;
  SystemAct& act_;
  const Bits* payload_ = nullptr;
};

/// Builds the act for `action` in `act`, which must be empty. Offering an alternative clears that request.
ACERLAB_HD inline void compose(const Tables& tables, Belief& belief, Rng& rng, SummaryAction action,
                               const Bits* payload, SystemAct& act) {
  if (action.move < Move::kInform && action.slot == kNoSlot)
    action.slot = doubtful_slot(tables, belief, action.move);
  Composer(tables, belief, rng, act).take(action, payload);
  if (action.move == Move::kInformAlternatives) belief.alternatives_asked = false;
}

/// Uses the action's payload only if `tables.master_actions` is set. Masked actions are carried out too, and
/// an out-of-range index produces bye.
ACERLAB_HD inline void compose(const Tables& tables, Belief& belief, Rng& rng, kernels::Action action,
                               SystemAct& act) {
  const bool known = action.summary >= 0 && action.summary < summary_actions(tables);
  const SummaryAction summary =
      known ? summary_action(tables, action.summary) : SummaryAction{Move::kBye, kNoSlot};
  compose(tables, belief, rng, summary, tables.master_actions ? &action.payload : nullptr, act);
}

}  // namespace acerlab::sim
