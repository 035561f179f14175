// The rules that hold whatever the policy chooses, in a conversation and in training for one. They are listed
// in docs/conversations.md. The Composer of system_acts.h keeps those that concern the contents of one act.
#pragma once

#include "sim/rules/system_acts.h"

namespace acerlab::sim {

class Conduct {
 public:
  /// `act` is the policy's, and `question` the system's last act other than an interjection.
  ACERLAB_HD Conduct(const Tables& tables, const Belief& belief, const SystemAct& question, Rng& rng,
                     SystemAct& act)
      : tables_(tables), belief_(belief), duties_(belief.duties), question_(question), rng_(rng), act_(act) {}

  /// Replaces the act where a rule requires. For PyDial's users the only rule is to answer a bye.
  ACERLAB_NOINLINE void keep() {
    if (!tables_.people) {
      if (belief_.discourse[kSaysBye] > tables_.sure_of_bye) instead().say(System::kBye);
      return;
    }
    if (duties_.closing >= tables_.sure_of_bye) return instead().say(System::kBye);
    const bool is_hopeless = surely_matches_nothing();
    if (is_hopeless && !duties_.has_reported) return instead().offer();
    const int venue = act_.type == System::kOffer ? act_.value_of(tables_.name) : kNone;
    if (duties_.has_declined && (venue == kNone || belief_.offered.contains(venue)))
      return instead().offer_alternative();
    if (can_answer(tables_, belief_)) {
      const int subject = subject_of(tables_, belief_);
      const bool strays = venue != kNone && subject != kNone && venue != subject && belief_.mode == kByName;
      if (strays || (duties_.is_overdue && venue == kNone))
        return subject != kNone ? instead().answer(subject) : instead().offer();
      if (venue != kNone) return;
    }
    if (belief_.discourse[kRepeats] > 0.5F) {
      act_ = question_;
    } else if (duties_.closing >= kMaybeClosing ||
               (act_.type == System::kBye && duties_.unheard < kMaybeUnheard)) {
      instead().say(System::kReqmore);
    } else if (duties_.unheard >= (is_idle(venue) ? kMaybeUnheard : kUnheard)) {
      instead().say(System::kReprompt);
    } else if (is_hopeless && act_.type == System::kRequest) {
      instead().offer();
    }
  }

 private:
  static constexpr float kCertain = 0.8F, kMaybeClosing = 0.4F, kUnheard = 0.7F, kMaybeUnheard = 0.4F;

  ACERLAB_HD Composer instead() {
    act_.items.clear();
    return {tables_, belief_, rng_, act_};
  }

  ACERLAB_NOINLINE bool surely_matches_nothing() const {
    if (belief_.matches.count > 0 || belief_.accepted.empty()) return false;
    // The accepted constraints are in order of their probability.
    Query certain{belief_.accepted.begin(), belief_.accepted.begin()};
    while (certain.last != belief_.accepted.end() &&
           belief_.leaders(certain.last->slot).first.belief >= kCertain)
      ++certain.last;
    return survey(tables_, certain).count == 0;
  }

  /// Returns whether the act would tell the user nothing new.
  ACERLAB_HD bool is_idle(int venue) const {
    return act_.type == System::kBye || act_.type == System::kReqmore ||
           (act_.type > System::kOffer && act_ == question_) ||
           (venue != kNone && venue == belief_.last_offered && act_.items.size() == 1);
  }

  const Tables& tables_;
  const Belief& belief_;
  const Duties& duties_;
  const SystemAct& question_;
  Rng& rng_;
  SystemAct& act_;
};

}  // namespace acerlab::sim
