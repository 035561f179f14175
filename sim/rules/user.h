// The agenda-based simulated user of the PyDial toolkit: a goal, a stack of pending acts, and their updates.
// docs/glossary.md defines act, slot and venue. A Habit (tables.h) is a behaviour with a per-user
// probability.
#pragma once

#include "sim/rules/agenda.h"
#include "sim/rules/goal.h"

namespace acerlab::sim {

struct UserState {
  ACERLAB_HD float chance_of(const Tables& tables, Habit habit) const {
    const auto level = static_cast<std::uint8_t>(traits[habit / 4] >> (habit % 4 * 8U));
    const Range range = tables.habits[habit];
    return range.low + (range.high - range.low) * (static_cast<float>(level) + 0.5F) / 256;
  }

  Goal goal;
  int patience = 0;  ///< how many more times the system may repeat itself
  int initial_patience = 0;
  bool had_offer = false;  ///< set at the first offer, the only one that the user may turn down
  /// One random byte per habit, which places the habit's probability within its range.
  List<std::uint32_t, kernels::ceil_div(kHabits, 4)> traits;
  Agenda agenda;
};

/// Samples into an empty `user`. The goal is drawn first, so a seed gives the same goal under all settings.
ACERLAB_HD inline void draw_user(const Tables& tables, Rng& rng, UserState& user) {
  draw_goal(tables, rng, user.goal);
  user.patience = user.initial_patience = 4 + rng.below(2);
  while (!user.traits.full()) user.traits.push(rng.bits());
  for (int i = user.goal.constraints.size() - 1; i >= 0; --i)
    user.agenda.push(say(User::kInform, user.goal.constraints[i]));
  user.agenda.push(say(User::kInform, Item{kTypeSlot, 0}));
}

/// Computes the user's reply to one system act.
class Reaction {
 public:
  ACERLAB_HD Reaction(const Tables& tables, Rng& rng, UserState& user, const SystemAct& heard)
      : tables_(tables), rng_(rng), user_(user), goal_(user.goal), agenda_(user.agenda), heard_(heard) {}

  /// `repeated` says whether the system's act is identical to its previous one.
  ACERLAB_NOINLINE UserAct reply(bool repeated) {
    if (repeated && --user_.patience == 0) {
      agenda_.give_up();
      return speak();
    }
    switch (heard_.type) {
      case System::kHello: greet(); break;
      case System::kRequest: answer_request(heard_.items[0].slot); break;
      case System::kConfirm: answer_confirm(heard_.items[0]); break;
      case System::kSelect: state_wish(heard_.items[0].slot); break;
      case System::kReqmore: answer_reqmore(); break;
      case System::kBye: agenda_.give_up(); break;
      case System::kOffer:
      case System::kNoMatch:
      case System::kNoMore: weigh_inform(); break;
      default: break;  // only people meet interjections
    }
    return speak();
  }

 private:
  enum class Choice { kFirst, kSecond, kNeither };

  ACERLAB_HD float chance_of(Habit habit) const { return user_.chance_of(tables_, habit); }
  ACERLAB_HD bool does(Habit habit) { return rng_.chance(chance_of(habit)); }

  /// Picks one of two mutually exclusive habits, or neither, with a single random draw.
  ACERLAB_HD Choice choose(Habit first, Habit second) {
    const float draw = rng_.uniform();
    if (draw < chance_of(first)) return Choice::kFirst;
    return draw < chance_of(first) + chance_of(second) ? Choice::kSecond : Choice::kNeither;
  }

  template <class... Item>
  ACERLAB_HD void push(User type, Item... items) {
    agenda_.push(say(type, items...));
  }

  ACERLAB_HD Item venue_item() const { return {tables_.name, goal_.venue}; }
  ACERLAB_HD static Item bare(int slot) { return {slot, kNone}; }

  ACERLAB_HD void greet() {
    if (does(kGreet)) push(User::kHello);
  }

  /// Queues an inform of the constraint on `slot`. A slot that the goal lacks is first added as dontcare.
  ACERLAB_NOINLINE void state_wish(int slot) {
    if (goal_.wants(slot) == kNone) goal_.constrain({slot, kDontcare});
    push(User::kInform, Item{slot, goal_.wants(slot)});
  }

  ACERLAB_HD void answer_request(int slot) {
    if (Bits unfilled = goal_.unfilled(); goal_.venue != kNone && unfilled != 0)
      return push(User::kRequest, venue_item(), bare(pop_lowest(unfilled)));
    if (agenda_.lift_inform(slot)) return;
    if (goal_.wants(slot) != kNone) return state_wish(slot);
    switch (choose(kDodgeToGoal, kDodgeBare)) {
      case Choice::kFirst: return push(User::kInform, any_constraint([](Item) { return true; }));
      case Choice::kSecond: return push(User::kInform, Item{kNoSlot, kDontcare});
      case Choice::kNeither: return state_wish(slot);
    }
  }

  ACERLAB_HD void answer_confirm(Item item) {
    if (objects()) return;
    if (goal_.wants(item.slot) == kNone && item.value != kDontcare)
      return push(User::kNegate, Item{item.slot, kDontcare});
    UserAct affirm = say(User::kAffirm);
    if (agenda_.top().type == User::kInform && does(kAffirmMerge)) agenda_.merge_top_into(affirm);
    agenda_.push(affirm);
  }

  ACERLAB_HD void answer_reqmore() {
    UserAct& top = agenda_.top();
    if (!agenda_.only_bye() && (top.items.empty() || top.items[0].slot != kTypeSlot)) {
      if (top.type == User::kInform && does(kMoreAffirm)) top.type = User::kAffirm;
    } else if (goal_.unfilled() == 0) {
      if (does(kNoMore)) return push(User::kNegate);
      for (const UserAct& act : agenda_) {
        if (act.type == User::kInform || act.type == User::kConfirm) return;
      }
      agenda_.give_up();
    } else if (goal_.venue != kNone) {
      for (Bits left = goal_.unfilled(); left != 0;) push(User::kRequest, bare(pop_lowest(left)));
    } else if (does(kYesMore)) {
      push(User::kAffirm);
    } else {
      push(User::kInform, Item{kTypeSlot, 0});
      goal_.for_each_constraint(tables_, [this](Item item) {
        if (item.value != kDontcare) agenda_.top().items.push(item);
      });
    }
  }

  /// Returns whether the system stated the wanted value, or offered a row whose list or number matches it.
  ACERLAB_HD bool states(Item wanted) const {
    if (heard_.type != System::kOffer || !has(tables_.grouped, wanted.slot))
      return heard_.items.contains(wanted);
    return has(heard_.slots(), wanted.slot) &&
           tables_.holds(row_of(tables_, heard_.value_of(tables_.name)), wanted);
  }

  /// Returns a uniformly random `eligible` constraint, or an item with the value kNone if there is none. A
  /// rejected venue is returned as `name=` rather than `name!=`, as in PyDial.
  template <class Predicate>
  ACERLAB_HD Item any_constraint(Predicate eligible) {
    int count = 0;
    goal_.for_each_constraint(tables_, [&](Item item) { count += eligible(item) ? 1 : 0; });
    Item chosen = bare(kNoSlot);
    int skipped = count == 0 ? 0 : rng_.below(count);
    goal_.for_each_constraint(tables_, [&](Item item) {
      if (eligible(item) && skipped-- == 0) chosen = item;
    });
    return {chosen.slot == kNotName ? tables_.name : chosen.slot, chosen.value};
  }

  /// Queues a confirm of a constraint that the system did not mention. Returns false if none is queued.
  ACERLAB_NOINLINE bool ask_about_unstated() {
    if (heard_.type == System::kNoMatch || heard_.type == System::kNoMore) return false;
    const int named = heard_.value_of(tables_.name);
    // A stated name satisfies one name constraint at most: the accepted venue, or else "not the rejected
    // one".
    const bool covers_rejection = named != kNone && named != goal_.accepted && named != goal_.rejected;
    const Item unstated = any_constraint([&](Item item) {
      if (item.slot == kNotName) return !covers_rejection;
      return item.value != kDontcare && !states(item);
    });
    if (unstated.value != kNone) push(User::kConfirm, unstated);
    return unstated.value != kNone;
  }

  /// Returns whether the user objects to the system's confirm or inform, and if so queues the objection.
  ACERLAB_NOINLINE bool objects() {
    const bool offer = heard_.type == System::kOffer;
    if (!offer && heard_.type != System::kConfirm && goal_.accepted != kNone) goal_.rejected = kNone;
    const Bits mentioned = heard_.slots();
    const bool details = (mentioned & ~first_bits(tables_.informable)) != 0;
    const bool minds_name = goal_.accepted != kNone || goal_.rejected != kNone;

    bool doubted = false;
    for (const Item item : heard_.items) {
      if (tables_.is_search(item.slot)) {
        const int wanted = goal_.wants(item.slot);
        if (wanted < kNone && !states({item.slot, wanted})) return correct(item, wanted);
      } else if (offer && item.slot == tables_.name && minds_name) {
        const bool wrong = !goal_.allows(item.value) && (goal_.rejected != kNone || details);
        if (wrong) return correct(item, goal_.accepted);
        if (!details) continue;
      } else {
        continue;
      }
      if (offer && !doubted && does(kDoubt)) doubted = ask_about_unstated();
    }
    if (doubted) {
      // Every stated slot becomes a request, so it must be answered again if the user later discards answers.
      goal_.requests |= mentioned;
      goal_.filled |= mentioned;
      goal_.venue = heard_.value_of(tables_.name);
    }
    return doubted;
  }

  /// Queues a correction, or gives up; that gets likelier as patience runs out. Always returns true.
  ACERLAB_NOINLINE bool correct(Item said, int wanted) {
    const float worn = 1 - static_cast<float>(user_.patience) / static_cast<float>(user_.initial_patience);
    if (rng_.chance(worn * worn)) {
      agenda_.give_up();
      return true;
    }
    goal_.forget_answers();
    if (does(kOverrule) && ask_about_unstated()) return true;
    if (said.slot == tables_.name && goal_.rejected != kNone) {
      push(User::kReqalts);
      return true;
    }
    const Item right{said.slot, wanted};
    switch (choose(kFixNegate, kFixDeny)) {
      case Choice::kFirst: push(User::kNegate, right); break;
      case Choice::kSecond: push(User::kDeny, said, right); break;
      case Choice::kNeither: push(User::kInform, right); break;
    }
    return true;
  }

  ACERLAB_HD void weigh_inform() {
    const int offered = heard_.type == System::kOffer ? heard_.value_of(tables_.name) : kNone;
    if (offered != kNone && offered != goal_.venue) goal_.forget_answers();
    if (objects()) return;
    if (heard_.type == System::kNoMatch) return change_goal(offered);

    if (!user_.had_offer) {
      user_.had_offer = true;
      const Choice choice = choose(kReject, kChange);
      if (choice == Choice::kSecond) return change_goal(offered);
      if (choice == Choice::kFirst) {
        goal_.rejected = offered;
        return push(User::kReqalts);
      }
    }
    if (offered != kNone) {
      goal_.accepted = goal_.venue = offered;
    } else {
      settle_for_listed_venue();
    }
    goal_.filled |= goal_.requests & (heard_.slots() | bit(tables_.name));
    follow_up();
  }

  ACERLAB_NOINLINE void change_goal(int offered) {
    Bits candidates = 0;
    for (const Item item : heard_.items) {
      if (tables_.is_search(item.slot) && item.value != kDontcare) candidates |= bit(item.slot);
    }
    const int slot = candidates != 0 ? any_member(candidates, rng_) : goal_.constraints.any(rng_).slot;
    const bool relaxed = goal_.wants(slot) == kNone || does(kRelax);
    const Item changed{slot, relaxed ? kDontcare : fresh_value(tables_, goal_, slot, rng_)};
    goal_.drop_name_constraints();
    goal_.constrain(changed);

    if (heard_.type == System::kNoMatch || does(kAnnounce)) return push(User::kReqalts, changed);
    push(User::kReqalts);
    if (changed.value == kDontcare) {
      goal_.rejected = offered;
    } else {
      goal_.requests |= bit(slot);
      goal_.filled &= ~bit(slot);
    }
  }

  /// Replies to "there are no more": takes a listed venue, and drops constraints that were not mentioned.
  ACERLAB_HD void settle_for_listed_venue() {
    Bits listed = 0;
    Bits allowed = 0;
    for (int i = 0; i < heard_.items.size(); ++i) {
      if (heard_.items[i].slot != kNotName) continue;
      listed |= bit(i);
      allowed |= goal_.allows(heard_.items[i].value) ? bit(i) : 0;
    }
    if (allowed == 0) goal_.drop_name_constraints();
    goal_.venue = heard_.items[any_member(allowed != 0 ? allowed : listed, rng_)].value;

    const Bits mentioned = heard_.slots();
    for (Item& constraint : goal_.constraints) {
      if (has(mentioned, constraint.slot)) continue;
      constraint.value = kDontcare;
      agenda_.drop_informs(constraint.slot);
    }
  }

  /// Queues the next act of a user who has accepted a venue.
  ACERLAB_HD void follow_up() {
    if (does(kToConfirm)) {
      for (UserAct& act : agenda_) {
        if (act.type == User::kInform && act.items[0].value != kDontcare) act.type = User::kConfirm;
      }
    }
    const Choice courtesy = choose(kThank, kAck);
    if (courtesy != Choice::kNeither) return push(courtesy == Choice::kFirst ? User::kThankyou : User::kAck);

    Bits unfilled = goal_.unfilled();
    if (unfilled == 0 || (!agenda_.only_bye() && does(kPending))) return;
    UserAct request =
        heard_.type == System::kNoMore ? say(User::kRequest, venue_item()) : say(User::kRequest);
    do {
      request.items.push(bare(pop_lowest(unfilled)));
    } while (unfilled != 0 && does(kAskMore));
    agenda_.push(request);
  }

  ACERLAB_NOINLINE UserAct speak() {
    UserAct act = agenda_.pop();
    if (act.value_of(kNotName) != kNone) return say(User::kReqalts);
    const bool informs = act.type == User::kInform || act.type == User::kAffirm || act.type == User::kNegate;
    if (informs || act.type == User::kConfirm) agenda_.drop_covered_by(act);
    if (heard_.type == System::kReqmore) return act;

    const bool asked = heard_.type == System::kRequest || heard_.type == System::kSelect;
    if (asked && act.type == User::kInform && act.items[0].value == kDontcare && does(kBareDontcare))
      act.items[0].slot = kNoSlot;
    if (act.type == User::kRequest && act.items.size() == 1 && goal_.venue != kNone && does(kAddName))
      act.items.push(venue_item());
    if (informs || act.type == User::kHello) {
      while (agenda_.top().type == User::kInform && does(kMerge)) agenda_.merge_top_into(act);
    }
    return act;
  }

  const Tables& tables_;
  Rng& rng_;
  UserState& user_;
  Goal& goal_;
  Agenda& agenda_;
  const SystemAct& heard_;
};

}  // namespace acerlab::sim
