// The stack of things that a user has yet to say.
#pragma once

#include "sim/rules/acts.h"

namespace acerlab::sim {

/// `bye()` lies at the bottom until it is said.
class Agenda {
 public:
  ACERLAB_HD Agenda() { acts_.push(say(User::kBye)); }

  ACERLAB_HD bool only_bye() const { return acts_.size() == 1; }
  ACERLAB_HD UserAct& top() { return acts_.back(); }
  ACERLAB_HD UserAct pop() { return acts_.pop(); }
  ACERLAB_HD UserAct* begin() { return acts_.begin(); }
  ACERLAB_HD UserAct* end() { return acts_.end(); }

  /// A user who has too much in mind forgets the oldest.
  ACERLAB_CALLED void push(const UserAct& act) {
    if (acts_.full()) acts_.erase(1);
    acts_.push(act);
  }

  ACERLAB_HD void give_up() {
    acts_.clear();
    acts_.push(say(User::kBye));
  }

  /// Moves the items of the top act into `act`.
  ACERLAB_HD void merge_top_into(UserAct& act) {
    for (const Item item : top().items) act.items.push(item);
    acts_.pop();
  }

  /// Brings the topmost inform that mentions a slot to the top. False if there is none.
  ACERLAB_HD bool lift_inform(int slot) {
    for (int i = acts_.size() - 1; i > 0; --i) {
      if (acts_[i].type != User::kInform || acts_[i].value_of(slot) == kNone) continue;
      const UserAct lifted = acts_[i];
      acts_.erase(i);
      acts_.push(lifted);
      return true;
    }
    return false;
  }

  ACERLAB_HD void drop_informs(int slot) {
    acts_.erase_if(
        [slot](const UserAct& act) { return act.type == User::kInform && act.value_of(slot) != kNone; });
  }

  /// Drops the informs, confirms and affirms that share a slot with what has just been said.
  ACERLAB_HD void drop_covered_by(const UserAct& said) {
    if (said.items.empty()) return;
    acts_.erase_if([&said](const UserAct& act) {
      if (act.type != User::kInform && act.type != User::kConfirm && act.type != User::kAffirm) return false;
      for (const Item item : said.items) {
        if (act.value_of(item.slot) != kNone) return true;
      }
      return false;
    });
  }

 private:
  static constexpr int kDepth = 24;
  List<UserAct, kDepth> acts_;
};

}  // namespace acerlab::sim
