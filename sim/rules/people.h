// "People": simulated users who act more like real ones than those of user.h. docs/simulator.md#people lists
// their behaviours, and docs/glossary.md defines act, slot, venue and goal.
#pragma once

#include "sim/rules/user.h"

namespace acerlab::sim {

struct PersonState {
  Bits voiced = 0;       ///< the slots whose constraints the user has stated and expects to be remembered
  Bits asking = 0;       ///< the slots that the user has just asked about the goal's venue
  int changes_left = 2;  ///< how many more times the user may change their mind
  bool has_searched = false;
  bool has_thanked = false;
  bool has_spoken = false;
};

/// Computes a person's reply to one system act.
class Person {
 public:
  ACERLAB_HD Person(const Tables& tables, Rng& rng, UserState& user, PersonState& mind,
                    const SystemAct& heard)
      : tables_(tables), rng_(rng), user_(user), goal_(user.goal), mind_(mind), heard_(heard) {}

  /// `repeated` says whether the system's act is identical to its previous one. If it is a reprompt, the act
  /// that this object was given is the one before, to which the person replied with `last`.
  ACERLAB_NOINLINE UserAct reply(bool repeated, bool reprompted, const UserAct& last) {
    if (repeated && --user_.patience == 0) return say(User::kBye);
    if (reprompted && last.type != User::kNull) return last;
    if (!reprompted && rng_.chance(kIsSilent)) return say(User::kNull);
    if (!mind_.has_spoken) {
      mind_.has_spoken = true;
      return rng_.chance(kOpensByName) ? name_a_row() : start_search();
    }
    if (mind_.asking != 0 && asks_which(heard_, tables_.name)) return ask(mind_.asking, goal_.venue);

    const int offered = heard_.type == System::kOffer ? heard_.value_of(tables_.name) : kNone;
    if (offered != kNone && offered == goal_.venue) return weigh_facts();
    if (mind_.asking != 0) return ask_again(goal_.venue);
    if (offered != kNone && goal_.accepted == kNone) return weigh_offer(offered);
    if (goal_.venue != kNone) return follow_up();
    switch (heard_.type) {
      case System::kNoMatch:
      case System::kNoMore: return weigh_refusal();
      case System::kRequest:
      case System::kSelect:
      case System::kConfirm: return asks_which(heard_, tables_.name) ? restate() : answer(heard_.items[0]);
      default: return rng_.chance(kLeavesIfIgnored) ? say(User::kBye) : restate();
    }
  }

 private:
  static constexpr float kOpensByName = 0.1F;
  static constexpr float kOnlyNames = 0.2F;       // names a venue without asking anything about it
  static constexpr float kAsksForAnother = 0.3F;  // starts a search with `reqalts` after having named a venue
  static constexpr float kWantsMissing = 0.6F;    // starts with a value that, beside their others, no row has
  static constexpr float kTriesAgain = 0.5F;  // asks for another along with the value that replaces that one
  static constexpr float kAddsToYes = 0.15F;  // states a further constraint along with a "yes"
  static constexpr float kOnlyDenies = 0.4F;  // says "no" without the right value
  static constexpr float kLeavesSlotOut = 0.7F;  // answers "I do not mind" without naming the slot
  static constexpr float kCorrectsWithNo = 0.1F;
  static constexpr float kChecks = 0.25F;    // asks "is it cheap?" and not "what does it cost?"
  static constexpr float kSeesRow = 0.9F;    // can tell without asking whether a row suits, as on a screen
  static constexpr float kAsksAhead = 0.1F;  // asks a question before any venue has been offered
  static constexpr float kAsksTogether = 0.6F;
  static constexpr float kWavers = 0.05F;  // changes their mind when asked what they want
  static constexpr float kIsSilent = 0.085F;
  static constexpr float kHasAfterthought = 0.3F;
  static constexpr float kLeavesIfIgnored = 0.05F;
  static constexpr int kMostQuestions = 3;

  ACERLAB_HD bool does(Habit habit) { return rng_.chance(user_.chance_of(tables_, habit)); }
  ACERLAB_HD bool may_change(bool drawn) { return drawn && mind_.changes_left-- > 0; }
  ACERLAB_HD Bits askable() const { return first_bits(tables_.slots) & ~bit(tables_.name); }

  ACERLAB_HD Item wish(int slot) const {
    return {slot, goal_.wants(slot) == kNone ? kDontcare : goal_.wants(slot)};
  }
  /// Returns the slots that the goal constrains to a value other than dontcare.
  ACERLAB_HD Bits constrained() const {
    Bits slots = 0;
    for (const Item item : goal_.constraints) slots |= item.value != kDontcare ? bit(item.slot) : 0;
    return slots;
  }

  ACERLAB_NOINLINE void draw_questions(int fewest) {
    goal_.requests = bit(tables_.name);
    for (int count = fewest + rng_.below(kMostQuestions + 1 - fewest); count > 0; --count)
      goal_.requests |= bit(any_member(askable(), rng_));
  }

  ACERLAB_NOINLINE UserAct start_search() {
    const bool follows_name = goal_.accepted != kNone;
    if (follows_name) {
      goal_ = {};
      draw_goal(tables_, rng_, goal_);
    }
    draw_questions(0);
    mind_.has_searched = true;
    const int slot = goal_.constraints[0].slot;
    if (rng_.chance(kWantsMissing)) want_new_value(slot, /*matched=*/false);
    const User type = follows_name && rng_.chance(kAsksForAnother) ? User::kReqalts : User::kInform;
    UserAct act = tell(type, constrained() != 0 ? any_member(constrained(), rng_) : slot);
    if (const Bits questions = goal_.requests & ~tables_.searchable & askable();
        questions != 0 && rng_.chance(kAsksAhead)) {
      act.type = User::kRequest;
      act.items.push({any_member(questions, rng_), kNone});
    }
    return act;
  }

  /// Looks for a new value with which the goal is `matched` by some row, or is not. It may find none.
  ACERLAB_NOINLINE void want_new_value(int slot, bool matched) {
    constexpr int kTries = 12;
    Items others = goal_.constraints;
    others.erase_if([slot](Item item) { return item.slot == slot; });
    others.push({slot, kDontcare});
    for (int tries = 0; tries < kTries; ++tries) {
      others.back().value = fresh_value(tables_, goal_, slot, rng_);
      if ((survey(tables_, all_of(others)).count > 0) == matched) return goal_.constrain(others.back());
    }
    if (matched) goal_.constrain({slot, kDontcare});
  }

  /// States the constraint on `slot`, and possibly other constraints that have not been stated yet.
  ACERLAB_NOINLINE UserAct tell(User type, int slot) {
    UserAct act = say(type, wish(slot));
    for (mind_.voiced |= bit(slot); (constrained() & ~mind_.voiced) != 0 && does(kMerge);) {
      act.items.push(wish(any_member(constrained() & ~mind_.voiced, rng_)));
      mind_.voiced |= act.slots();
    }
    return act;
  }

  /// Repeats part of the goal, in reply to a system act that did not advance the search.
  ACERLAB_NOINLINE UserAct restate() {
    return goal_.rejected != kNone ? say(User::kReqalts) : say(User::kInform, goal_.constraints.any(rng_));
  }

  ACERLAB_HD UserAct answer(Item question) {
    if (may_change(rng_.chance(kWavers)))
      return rng_.below(2) == 0 ? name_a_row() : change_mind(goal_.constraints.any(rng_).slot);
    if (heard_.type != System::kConfirm) {
      UserAct act = tell(User::kInform, question.slot);
      if (act.items[0].value == kDontcare && rng_.chance(kLeavesSlotOut)) act.items[0].slot = kNoSlot;
      return act;
    }
    if (question != wish(question.slot))
      return rng_.chance(kOnlyDenies) ? say(User::kNegate) : tell(User::kNegate, question.slot);
    mind_.voiced |= bit(question.slot);
    const Bits unsaid = constrained() & ~mind_.voiced;
    return unsaid != 0 && rng_.chance(kAddsToYes) ? tell(User::kAffirm, any_member(unsaid, rng_))
                                                  : say(User::kAffirm);
  }

  ACERLAB_NOINLINE UserAct change_mind(int slot) {
    const bool is_refused = heard_.type == System::kNoMatch;
    if (goal_.wants(slot) < kNone && !is_refused && does(kRelax)) {
      goal_.constrain({slot, kDontcare});
    } else {
      want_new_value(slot, /*matched=*/true);
    }
    goal_.drop_name_constraints();
    UserAct act = correct(slot);
    if (is_refused && rng_.chance(kTriesAgain)) act.type = User::kReqalts;
    return act;
  }

  ACERLAB_NOINLINE UserAct correct(int slot) {
    goal_.forget_answers();
    mind_.asking = 0;
    return tell(
        heard_.type != System::kConfirm && rng_.chance(kCorrectsWithNo) ? User::kNegate : User::kInform,
        slot);
  }

  ACERLAB_HD UserAct weigh_offer(int venue) {
    if (venue == goal_.rejected) return say(User::kReqalts);
    goal_.forget_answers();
    if (may_change(does(kReject))) {
      goal_.rejected = venue;
      return say(User::kReqalts);
    }
    if (may_change(does(kChange))) return change_mind(goal_.constraints.any(rng_).slot);
    if (does(kDoubt)) mind_.voiced &= ~bit(goal_.constraints.any(rng_).slot);
    goal_.venue = venue;
    return weigh_facts(rng_.chance(kSeesRow) ? constrained() : 0);
  }

  /// `seen` are slots that the person knows without being told.
  ACERLAB_NOINLINE UserAct weigh_facts(Bits seen = 0) {
    const Bits stated = heard_.slots() | seen;
    goal_.filled |= stated;
    for (Bits left = stated & constrained(); left != 0;) {
      if (const int slot = pop_lowest(left); !tables_.holds(row_of(tables_, goal_.venue), wish(slot)))
        return correct(slot);
    }
    mind_.asking &= ~stated;
    return mind_.asking != 0 ? ask_again(kNone) : follow_up();
  }

  /// Replies when the system reports no match, or no further match.
  ACERLAB_HD UserAct weigh_refusal() {
    const Bits stated = heard_.slots() & tables_.searchable;
    for (const Item item : heard_.items) {
      if (tables_.is_search(item.slot) && item != wish(item.slot)) return correct(item.slot);
    }
    if (heard_.type == System::kNoMatch)
      return stated != 0 ? change_mind(any_member(stated, rng_)) : restate();
    goal_.rejected = kNone;
    goal_.venue = heard_.value_of(kNotName);
    goal_.filled = bit(tables_.name);
    mind_.voiced &= stated;  // the system has not heard the others
    return follow_up(goal_.venue);
  }

  /// Asks about `slots` of the goal's venue. `name` is what the user calls it, or kNone for "it".
  ACERLAB_NOINLINE UserAct ask(Bits slots, int name) {
    goal_.requests |= mind_.asking = slots;
    goal_.filled &= ~slots;
    if (slots == bit(tables_.name)) return say(User::kInform, Item{tables_.name, name});
    const bool checks = (slots & ~constrained()) == 0 && rng_.chance(kChecks);
    UserAct act = say(checks ? User::kConfirm : User::kRequest);
    if (name != kNone) act.items.push({tables_.name, name});
    while (slots != 0) {
      const int slot = pop_lowest(slots);
      act.items.push(checks ? wish(slot) : Item{slot, kNone});
    }
    return act;
  }

  ACERLAB_HD UserAct ask_again(int name) {
    return rng_.chance(kLeavesIfIgnored) ? say(User::kBye) : ask(mind_.asking, name);
  }

  /// Asks about a random row. If rows share its name, uses that ambiguous name until the user could know
  /// better.
  ACERLAB_NOINLINE UserAct name_a_row() {
    const int row = rng_.below(tables_.rows);
    const int before = row_of(tables_, goal_.accepted);
    const bool knows =
        mind_.has_searched || (before != kNone && tables_.common_name[before] == tables_.common_name[row]);
    goal_ = {};
    goal_.accepted = goal_.venue = tables_.venue(row);
    goal_.filled = bit(tables_.name);
    draw_questions(1);
    return ask(rng_.chance(kOnlyNames) ? bit(tables_.name) : goal_.requests & askable(),
               knows ? goal_.venue : tables_.common_name[row]);
  }

  /// Returns the next act of a user who has a venue. They name it if the system last spoke of another one.
  ACERLAB_NOINLINE UserAct follow_up(int name = kNone) {
    const bool on_offer = heard_.type == System::kOffer && heard_.value_of(tables_.name) == goal_.venue;
    if (name == kNone && on_offer && does(kAddName)) name = tables_.common_name[row_of(tables_, goal_.venue)];
    if (heard_.type == System::kOffer && !on_offer) name = goal_.venue;

    const Bits unchecked = constrained() & ~mind_.voiced & ~goal_.filled;
    if (const Bits open = unchecked != 0 ? unchecked : goal_.unfilled(); open != 0)
      return ask(at_most(rng_.chance(kAsksTogether) ? kMostQuestions : 1, open, rng_), name);
    if (may_change(rng_.chance(kHasAfterthought))) {
      if (rng_.below(2) == 0) return ask(bit(any_member(askable(), rng_)), name);
      return mind_.has_searched || rng_.below(2) == 0 ? name_a_row() : start_search();
    }
    const bool thanks = !mind_.has_thanked && does(kThank);
    mind_.has_thanked = true;
    return say(thanks ? User::kThankyou : User::kBye);
  }

  const Tables& tables_;
  Rng& rng_;
  UserState& user_;
  Goal& goal_;
  PersonState& mind_;
  const SystemAct& heard_;
};

}  // namespace acerlab::sim
