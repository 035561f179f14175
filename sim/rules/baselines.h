// The two policies that do not learn: handcrafted and random. docs/glossary.md defines the terms.
#pragma once

#include "sim/rules/system_acts.h"

namespace acerlab::sim {

/// The rule-based policy of the PyDial benchmark. It ignores action masks; the first matching rule wins.
ACERLAB_HD inline void act_handcrafted(const Tables& tables, const Belief& belief, Composer& system) {
  constexpr float kSure = 0.8F;
  constexpr float kWorthChecking = 0.3F;
  constexpr float kUndecided = 0.6F;
  constexpr float kClose = 0.2F;

  const auto answers = [&] {
    const Guess name = belief.leaders(tables.name).first;
    const int venue = name.belief >= kSure ? name.item.value : belief.last_offered;
    const bool listed = row_of(tables, venue) != kNone;
    if (listed) system.answer(venue);
    return listed;
  };

  if (tables.people && belief.polite() && belief.last_offered != kNone) return system.say(System::kReqmore);
  if (belief.mode == kByConstraints) {
    if (belief.accepted.size() >= kEnoughAccepted) return system.offer();
    if (belief.polite() && belief.last_offered != kNone) return system.say(System::kReqmore);
  }
  if (belief.mode == kByAlternatives) return system.offer_alternative();
  if (belief.mode == kFinished) return system.say(System::kBye);
  if (belief.mode == kByName && answers()) return;

  int unsure = kNoSlot;
  for (int i = 0; i < tables.search_slots; ++i) {
    const TopTwo slot = belief.leaders(tables.alphabetical[i]);
    const float best = slot.first.belief;
    if (best >= kSure) continue;
    if (best > kWorthChecking)
      return best <= kUndecided && best - slot.second.belief < kClose ? system.select(slot)
                                                                      : system.confirm(slot);
    if (unsure == kNoSlot) unsure = tables.alphabetical[i];
  }

  if (belief.accepted.size() == tables.search_slots || !belief.matches.discriminable) {
    if (belief.wanted == 0 || belief.last_act != System::kOffer) return system.offer();
    if (answers()) return;
  }
  unsure != kNoSlot ? system.request(unsure) : system.say(System::kReqmore);
}

ACERLAB_HD inline int any_allowed_action(const Tables& tables, const Belief& belief, Rng& rng) {
  List<int, kMovesOnSlot * kMaxSlots + kOtherMoves> choices;
  for_each_action(tables, belief, [&](int index, bool allowed) {
    if (allowed) choices.push(index);
  });
  return choices.any(rng);
}

}  // namespace acerlab::sim
