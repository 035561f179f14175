// One simulated dialogue: the user, the error model and the belief tracker in a loop around a policy.
// docs/glossary.md defines act, slot, venue, belief and n-best list.
#pragma once

#include "kernels/episode.h"
#include "sim/baseline.h"
#include "sim/result.h"
#include "sim/rules/baselines.h"
#include "sim/rules/conduct.h"
#include "sim/rules/error_model.h"
#include "sim/rules/people.h"
#include "sim/rules/real_errors.h"
#include "sim/rules/tracker.h"

namespace acerlab::sim {

inline constexpr float kTurnReward = -1;
inline constexpr float kSuccessReward = 20;

/// Plain data with the same size for every domain. Every call must pass the tables given to the constructor.
class Dialogue {
 public:
  static constexpr const char* kTypeName = "dialogue";

  /// Samples a user, who answers the system's greeting. All later randomness comes from a copy of `rng`.
  ACERLAB_HD Dialogue(const Tables& tables, const Rng& rng) : rng_(rng) {
    draw_user(tables, rng_, user_);
    start_tracking(tables, belief_);
    said_[0].type = System::kHello;
    user_replies(tables, false);
    system_listens(tables);
  }

  ACERLAB_HD bool over() const { return over_; }
  ACERLAB_HD bool success() const { return success_; }
  ACERLAB_HD int turns() const { return turns_; }
  ACERLAB_HD const Goal& goal() const { return user_.goal; }
  ACERLAB_HD const Belief& belief() const { return belief_; }
  ACERLAB_HD const SystemAct& system_act() const { return said_[is_reprompt_ ? 1 - question_ : question_]; }
  /// These return the user's reply to `system_act()` and the top entry of its n-best list. Both are `null()`
  /// for silence and after the end.
  ACERLAB_HD const UserAct& user_act() const { return user_act_; }
  ACERLAB_HD const UserAct& heard_first() const { return heard_first_; }
  /// Returns a hash of the RNG position, which distinguishes almost any two dialogues that went differently.
  ACERLAB_HD std::uint32_t fingerprint() const { return Rng(rng_).bits(); }

  /// Returns the last turn's reward and status. The turn limit is part of the task: terminal, not truncation.
  ACERLAB_HD kernels::Outcome outcome() const {
    const float reward = turns_ == 0 ? 0 : kTurnReward - charge_ + (success_ ? kSuccessReward : 0);
    return {reward, over_ ? kernels::Status::kTerminal : kernels::Status::kRunning, success_};
  }

  /// Summarises a finished dialogue, whose rewards sum to `reward`.
  ACERLAB_HD Result result(float reward) const {
    return {reward, turns_, failure(), informs_, slots_stated_, fingerprint(), questions_, answered_};
  }

  /// Plays one turn. The dialogue must not be over.
  ACERLAB_HD void take(const Tables& tables, kernels::Action action) {
    compose(tables, belief_, rng_, action, next_act());
    finish_turn(tables);
  }

  /// The random baseline uses the separate RNG `choices`, so that it meets the same users as other policies.
  ACERLAB_HD void take(const Tables& tables, Baseline baseline, Rng& choices) {
    if (baseline == Baseline::kRandom) {
      const SummaryAction action = summary_action(tables, any_allowed_action(tables, belief_, choices));
      compose(tables, belief_, rng_, action, nullptr, next_act());
    } else {
      Composer system(tables, belief_, rng_, next_act());
      act_handcrafted(tables, belief_, system);
    }
    finish_turn(tables);
  }

 private:
  ACERLAB_HD SystemAct& next_act() {
    ++turns_;
    SystemAct& act = said_[1 - question_];
    act.items.clear();
    return act;
  }

  ACERLAB_HD Failure failure() const {
    if (success_) return Failure::kNone;
    if (!user_left_) return system_act().type == System::kBye ? Failure::kSystemLeft : Failure::kTurnLimit;
    if (repeated_) return Failure::kRepetition;
    return user_.goal.unfilled() == 0 ? Failure::kWrongVenue : Failure::kUserGaveUp;
  }

  ACERLAB_NOINLINE void finish_turn(const Tables& tables) {
    SystemAct& act = said_[1 - question_];
    Conduct(tables, belief_, said_[question_], rng_, act).keep();
    const bool repeated =
        act.type == System::kReprompt ? is_reprompt_ : !is_reprompt_ && said_[0] == said_[1];
    is_reprompt_ = act.type == System::kReprompt;
    if (!is_reprompt_) question_ = 1 - question_;
    count_answers(tables);
    if (act.type == System::kOffer) {
      ++informs_;
      slots_stated_ += act.items.size() - 1;
    }
    charge_ = tables.slot_cost > 0 ? tables.slot_cost * static_cast<float>(members(volunteered(tables))) : 0;
    if (act.type == System::kBye || user_act_.type == User::kBye) {
      user_act_ = heard_first_ = say(User::kNull);
    } else {
      user_replies(tables, repeated && user_act_.type != User::kNull);
      if (turns_ < kMaxTurns) return system_listens(tables);
      heard_first_ = user_act_;
    }
    over_ = true;
    success_ = is_met(tables, user_.goal);
  }

  /// Counts each slot that the user requests or asks to confirm about a venue, and whether it was answered.
  /// If the name was ambiguous and the system asks which venue, the question counts only when it is repeated.
  ACERLAB_HD void count_answers(const Tables& tables) {
    const int venue = user_.goal.venue;
    if (venue == kNone || (user_act_.type != User::kRequest && user_act_.type != User::kConfirm)) return;
    const SystemAct& act = system_act();
    if (asks_which(act, tables.name) && tables.is_ambiguous(user_act_.value_of(tables.name))) return;
    const Bits asked = user_act_.slots() & ~bit(tables.name);
    questions_ += members(asked);
    if (act.type == System::kOffer && act.value_of(tables.name) == venue)
      answered_ += members(asked & act.slots());
  }

  /// Returns the slots stated in an offer that the user has neither mentioned nor constrained.
  ACERLAB_HD Bits volunteered(const Tables& tables) const {
    if (system_act().type != System::kOffer) return 0;
    Bits welcome = brought_up_ | bit(tables.name);
    for (const Item item : user_.goal.constraints) welcome |= bit(item.slot);
    return system_act().slots() & ~welcome;
  }

  ACERLAB_HD void user_replies(const Tables& tables, bool repeated) {
    const SystemAct& question = said_[question_];
    user_act_ = tables.people
                    ? Person(tables, rng_, user_, person_, question).reply(repeated, is_reprompt_, user_act_)
                    : Reaction(tables, rng_, user_, question).reply(repeated);
    user_left_ = user_act_.type == User::kBye;
    repeated_ = repeated;
    brought_up_ |= user_act_.slots();
  }

  ACERLAB_NOINLINE void system_listens(const Tables& tables) {
    const NBest heard = tables.recogniser != nullptr ? Mishearing(tables, user_act_, rng_).list(was_misheard_)
                                                     : hear(tables, user_act_, rng_);
    heard_first_ = heard[0].act;
    was_misheard_ = !(heard_first_ == user_act_);
    track(tables, said_[question_], heard, belief_, system_act().type);
  }

  bool over_ = false;
  bool success_ = false;
  bool user_left_ = false;
  bool repeated_ = false;  // whether the system act that the user last replied to was a repeat
  bool is_reprompt_ = false;
  bool was_misheard_ = false;
  int turns_ = 0;
  int question_ = 0;  // the place in `said_` of the last act other than a reprompt
  int informs_ = 0, slots_stated_ = 0;
  int questions_ = 0, answered_ = 0;
  float charge_ = 0;  // the last turn's penalty for volunteered slots
  Bits brought_up_ = 0;
  Rng rng_;
  UserAct user_act_;
  UserAct heard_first_;
  SystemAct said_[2];
  UserState user_;
  PersonState person_;
  Belief belief_;
};

}  // namespace acerlab::sim
