// The stack of dialogue acts (acts.h) that a simulated user has yet to say.
#pragma once

#include "sim/rules/acts.h"

namespace acerlab::sim {

/// The bottom entry is always `bye()`, until it is popped.
class Agenda {
 public:
  ACERLAB_HD Agenda() { acts_.push(say(User::kBye)); }

  ACERLAB_HD bool only_bye() const { return acts_.size() == 1; }
  ACERLAB_HD UserAct& top() { return acts_.back(); }
  ACERLAB_HD UserAct pop() { return acts_.pop(); }
  ACERLAB_HD UserAct* begin() { return acts_.begin(); }
  ACERLAB_HD UserAct* end() { return acts_.end(); }

  /// If the stack is full, drops the oldest act above `bye()`.
  ACERLAB_NOINLINE void push(const UserAct& act) {
    if (acts_.full()) acts_.erase(1);
    acts_.push(act);
  }

  ACERLAB_HD void give_up() {
    acts_.clear();
    acts_.push(say(User::kBye));
  }

  /// Pops the top act and appends its items to `act`.
  ACERLAB_HD void merge_top_into(UserAct& act) {
    for (const Item item : top().items) act.items.push(item);
    acts_.pop();
  }

  /// Moves the topmost inform act that mentions `slot` to the top. Returns false if there is none.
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

  /// Drops the inform, confirm and affirm acts that share a slot with `said`.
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
