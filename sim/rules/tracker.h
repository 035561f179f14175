// The "focus" belief tracker: each turn, new evidence takes its share of a slot's probability, and the old
// belief keeps the rest. belief.h describes the state, and docs/glossary.md defines the terms.
#pragma once

#include <algorithm>

#include "sim/rules/belief.h"

namespace acerlab::sim {

ACERLAB_HD inline float unless_negligible(float belief) { return belief < kNegligible ? 0 : belief; }

/// Initialises an empty belief to "the user has said nothing".
ACERLAB_HD inline void start_tracking(const Tables& tables, Belief& belief) {
  belief.method[kNoMethod] = 1;
  for (int slot = 0; slot < tables.informable; ++slot) belief.guesses.push({{slot, kNone}, 1});
  for (int slot = 0; slot < tables.slots; ++slot) belief.requested.push(0);
  for (int slot = 0; tables.per_slot_belief && slot < tables.slots; ++slot) {
    belief.history.most_requested.push(0);
    belief.history.times_asked.push(0);
  }
}

/// The evidence in one entry of an n-best list.
struct Reading {
  List<Item, kUserItems + 1> stated;  ///< at most one value per slot
  List<int, kUserItems> asked;
  Method method = kNoMethod;

  ACERLAB_HD void state(Item item) {
    for (Item& earlier : stated) {
      if (earlier.slot != item.slot) continue;
      earlier = item;
      return;
    }
    stated.push(item);
  }
};

/// Returns whether a denial is a correction, `deny(slot=wrong, slot=right)`.
ACERLAB_HD inline bool corrects(const Tables& tables, const UserAct& denial) {
  const auto& items = denial.items;
  const auto real = [&](int i) { return tables.is_informable(items[i].slot) && items[i].value < kNone; };
  return items.size() == 2 && real(0) && real(1) && items[0].slot == items[1].slot &&
         items[0].value != items[1].value;
}

/// Returns the slot that a dontcare without one is about, or kNoSlot. PyDial finds it only after a request.
ACERLAB_HD inline int slot_in_question(const Tables& tables, const SystemAct& question) {
  const bool checks = question.type == System::kConfirm || question.type == System::kSelect;
  const bool has_slot =
      question.type == System::kRequest || (tables.people && checks && !asks_which(question, tables.name));
  return has_slot ? question.items[0].slot : kNoSlot;
}

ACERLAB_HD inline bool wants_another(const Tables& tables, const SystemAct& question, const UserAct& act) {
  const bool says_no = act.type == User::kNegate && act.items.empty();
  return act.type == User::kReqalts || (tables.people && says_no && question.type == System::kOffer);
}

/// `question` is the system act that the user was answering.
ACERLAB_HD inline Reading read(const Tables& tables, const SystemAct& question, const UserAct& act) {
  Reading reading;
  bool states = false;
  bool names = false;
  const auto state = [&](Item item) {
    states = true;
    names = names || item.slot == tables.name;
    if (item.slot == kNoSlot) item.slot = slot_in_question(tables, question);
    if (item.slot != kNoSlot) reading.state(item);
  };

  if (act.type == User::kAffirm && question.type == System::kConfirm) {
    // The confirmed value is evidence of the search method only if the affirm has no items of its own.
    act.items.empty() ? state(question.items[0]) : reading.state(question.items[0]);
  }
  // For the users of people.h, "no" retracts the value that was being confirmed.
  if (tables.people && act.type == User::kNegate && question.type == System::kConfirm)
    reading.state({question.items[0].slot, kNone});
  if (act.type == User::kDeny) {
    if (corrects(tables, act)) state(act.items[1]);
  } else {
    for (const Item item : act.items) {
      if (item.value == kNone) {
        if (act.type == User::kRequest || (tables.people && item.slot >= 0)) reading.asked.push(item.slot);
      } else if (act.type == User::kConfirm && !(tables.people && item.slot == tables.name)) {
        if (tables.is_informable(item.slot)) reading.asked.push(item.slot);
      } else if (tables.is_informable(item.slot) || item.slot == kNoSlot) {
        state(item);
      }
    }
  }

  if (wants_another(tables, question, act)) {
    reading.method = kByAlternatives;
  } else if (act.type == User::kBye) {
    reading.method = kFinished;
  } else if (states) {
    reading.method = names ? kByName : kByConstraints;
  } else if (!reading.asked.empty()) {
    reading.method = kByName;
  }
  return reading;
}

/// Replaces an ambiguous name with a venue, if the values stated with it fit the last venue offered or only
/// one venue. Values given in answer to "which one?" apply to the name that the system asked about.
ACERLAB_NOINLINE inline void resolve_name(const Tables& tables, const SystemAct& question,
                                          const Belief& belief, Reading& reading) {
  const bool answers = asks_which(question, tables.name) && reading.method == kByConstraints;
  int name = answers ? tables.common_name[row_of(tables, question.items[0].value)] : kNone;
  Items values;
  for (const Item item : reading.stated) {
    if (item.slot == tables.name) name = item.value;
    if (tables.is_search(item.slot) && item.value < kNone) values.push(item);
  }
  if (!tables.is_ambiguous(name) || (answers && values.empty())) return;
  int fits = 0;
  int venue = kNone;
  const int offered = find_named(tables, name, all_of(values), [&](int row) {
    ++fits;
    venue = tables.venue(row);
    return venue == belief.last_offered;
  });
  if (answers && fits > 0) reading.method = kByName;
  if (offered == kNone && fits != 1) return;
  reading.stated.clear();  // the values only identified the venue, and are not constraints
  reading.state({tables.name, venue});
}

ACERLAB_HD inline Discourse discourse_of(User type) {
  switch (type) {
    case User::kAck: return kAcks;
    case User::kHello: return kGreets;
    case User::kRepeat: return kRepeats;
    case User::kThankyou: return kThanks;
    case User::kBye: return kSaysBye;
    default: return kNoDiscourse;
  }
}

/// Drops the least likely guess. Its probability goes to the slot's kNone guess, or else to its likeliest.
ACERLAB_HD inline void drop_least_likely(Belief& belief) {
  auto& guesses = belief.guesses;
  int faintest = -1;
  for (int i = 0; i < guesses.size(); ++i) {
    if (guesses[i].item.value == kNone) continue;
    if (faintest < 0 || guesses[i].belief < guesses[faintest].belief) faintest = i;
  }
  const Guess forgotten = guesses[faintest];
  guesses.erase(faintest);
  Guess* heir = nullptr;
  for (Guess& guess : guesses) {
    if (guess.item.slot != forgotten.item.slot) continue;
    const bool has_heir = heir != nullptr && (heir->item.value == kNone || heir->belief > guess.belief);
    if (guess.item.value == kNone || !has_heir) heir = &guess;
  }
  heir->belief += forgotten.belief;
}

/// Sets b(v) <- e(v) + (1 - e) b(v), where e(v) is the evidence for value v and e is the total for its slot.
ACERLAB_HD inline void focus(const Tables& tables, const Guess* first, const Guess* last, Belief& belief) {
  auto& guesses = belief.guesses;
  for (Guess& guess : guesses) {
    float kept = 1;
    for (const Guess* evidence = first; evidence != last; ++evidence)
      kept -= evidence->item.slot == guess.item.slot ? evidence->belief : 0;
    guess.belief *= kept;
  }
  guesses.erase_if([](const Guess& guess) { return guess.belief < kNegligible; });

  for (const Guess* evidence = first; evidence != last; ++evidence) {
    const Item item = evidence->item;
    int at = 0;
    for (const Guess& guess : guesses)
      at += guess.item.slot < item.slot || (guess.item.slot == item.slot && guess.item.value < item.value)
                ? 1
                : 0;
    if (at < guesses.size() && guesses[at].item == item) {
      guesses[at].belief += evidence->belief;
    } else {
      guesses.insert(at, *evidence);
    }
  }
  while (guesses.size() > tables.max_goal_cells) drop_least_likely(belief);
}

/// Updates the belief in how the user is searching. kNoMethod is only renormalised, so it decays over time.
ACERLAB_HD inline void update_method(const Chances<kMethods>& evidence, Belief& belief) {
  float total = belief.method[kNoMethod];
  for (int method = kByConstraints; method < kMethods; ++method) {
    belief.method[method] = unless_negligible(evidence[method] + evidence[kNoMethod] * belief.method[method]);
    total += belief.method[method];
  }
  for (float& chance : belief.method.of) chance /= total;

  Method likeliest = kByConstraints;
  for (int method = kByName; method < kMethods; ++method) {
    if (belief.method[method] > belief.method[likeliest]) likeliest = static_cast<Method>(method);
  }
  belief.mode = likeliest == kFinished && belief.method[kFinished] <= 0.5F ? kByConstraints : likeliest;
}

/// Derives from the guesses the fields that the action masks and the system's acts depend on.
ACERLAB_HD inline void summarise(const Tables& tables, Belief& belief) {
  List<float, kMaxSlots> confidence;
  belief.accepted.clear();
  belief.one_value = belief.two_values = 0;
  for (int next = 0; next < belief.guesses.size();) {
    const auto [first, second, none] = belief.scan_slot(next);
    const int slot = first.item.slot;
    belief.one_value |= first.belief > 0 ? bit(slot) : 0;
    belief.two_values |= second.belief > 0 ? bit(slot) : 0;
    if (slot == tables.name) belief.name_is_likely = first.belief > none;
    if (!tables.is_search(slot) || first.belief <= none || first.belief <= tables.slot[slot].accept_above)
      continue;

    int place = 0;
    for (int i = 0; i < confidence.size(); ++i) {
      const bool wins_tie = tables.slot[belief.accepted[i].slot].tie_rank < tables.slot[slot].tie_rank;
      place += confidence[i] > first.belief || (confidence[i] == first.belief && wins_tie) ? 1 : 0;
    }
    confidence.insert(place, first.belief);
    belief.accepted.insert(place, first.item);
  }
  belief.matches = survey(tables, all_of(belief.accepted));
}

/// Notes what the system's act has done of its duties. It must come before `remember`.
ACERLAB_NOINLINE inline void discharge(const Tables& tables, const SystemAct& said, Belief& belief) {
  Duties& duties = belief.duties;
  const int venue = said.type == System::kOffer ? said.value_of(tables.name) : kNone;
  if (said.type == System::kNoMatch && !has(said.slots(), tables.name)) duties.has_reported = true;
  if (said.type == System::kNoMore || (venue != kNone && venue != belief.last_offered))
    belief.alternatives_asked = false;
  if (venue != kNone) duties.told = (venue == belief.last_offered ? duties.told : 0) | said.slots();
}

/// Notes the duties that a person's reply to `question` brings. `refusal` is the confidence that they want
/// another venue, and `searches` that they gave a constraint.
ACERLAB_NOINLINE inline void incur(const SystemAct& question, const NBest& heard, float refusal,
                                   float searches, Belief& belief) {
  constexpr float kSurelyDeclined = 0.7F;
  Duties& duties = belief.duties;
  duties.unheard = 0;
  duties.closing = belief.discourse[kSaysBye];
  int venue =
      question.type == System::kOffer || question.type == System::kReqmore ? belief.last_offered : kNone;
  for (const auto& [act, confidence] : heard) {
    if (act.type == User::kNull) duties.unheard += confidence;
    if (act.type == User::kNegate && act.items.empty() && question.type == System::kReqmore)
      duties.closing += confidence;
    if (confidence > 0.5F && act.value_of(kNotName) != kNone) venue = act.value_of(kNotName);
  }
  duties.has_declined = venue != kNone && refusal >= kSurelyDeclined;
  if (duties.has_declined && !duties.declined.contains(venue)) duties.declined.push(venue);
  if (searches >= 0.5F || belief.matches.count > 0) duties.has_reported = false;
}

ACERLAB_HD inline void remember(const Tables& tables, const SystemAct& said, Belief& belief) {
  belief.last_act = said.type;
  const bool asks = said.type >= System::kRequest && said.type <= System::kSelect;
  belief.last_asked = asks ? said.items[0].slot : kNoSlot;
  if (said.type == System::kNoMatch || said.type == System::kNoMore) belief.offered.clear();
  if (said.type != System::kOffer) return;
  belief.last_offered = said.value_of(tables.name);
  belief.offered.push(belief.last_offered);
  for (const Item item : said.items) {
    if (item.slot != tables.name || tables.people) belief.requested[item.slot] = 0;
  }
  if (!tables.people) return;
  // Reset the name slot: the user's next question is about this venue, whichever one they named before.
  const Guess nobody{{tables.name, kNone}, 1};
  focus(tables, &nobody, &nobody + 1, belief);
  belief.name_is_likely = false;
}

ACERLAB_NOINLINE inline void extend_history(const SystemAct& said, bool interjected, Belief& belief) {
  History& history = belief.history;
  ++history.turns;
  history.repeated = !interjected && said == history.said;
  history.repeats += history.repeated ? 1 : 0;
  history.said = said;
  if (history.venue != belief.last_offered) history.told = 0;
  history.venue = belief.last_offered;
  if (said.type == System::kOffer) history.told |= said.slots();
  if (belief.last_asked != kNoSlot) ++history.times_asked[belief.last_asked];
  for (int slot = 0; slot < belief.requested.size(); ++slot)
    history.most_requested[slot] = std::max(history.most_requested[slot], belief.requested[slot]);
}

/// Updates the belief with one exchange: the system's act, and the n-best list of the user's reply. If
/// `last`, the type of the system's very last act, is an interjection, `said` is the act before that.
ACERLAB_HD inline void track(const Tables& tables, const SystemAct& said, const NBest& heard, Belief& belief,
                             System last = System::kHello) {
  const bool interjected = is_interjection(last);
  if (tables.people) {
    belief.duties.misses = last == System::kReprompt ? belief.duties.misses + 1 : 0;
    belief.duties.is_overdue = (interjected || said.type != System::kOffer) && can_answer(tables, belief);
    if (!interjected) discharge(tables, said, belief);
  }
  if (!interjected) remember(tables, said, belief);
  // A real front end need not list `null()`, so a person's likeliest acts are those besides it.
  const int first = tables.people && heard[0].act.type == User::kNull ? 1 : 0;
  belief.heard_first = heard.size() > first ? heard[first].act.type : User::kNull;
  belief.heard_second = heard.size() > first + 1 ? heard[first + 1].act.type : User::kNull;

  List<Guess, kMostEvidence> evidence;
  Chances<kMethods> method_evidence;
  float searches = 0;
  belief.discourse = {};
  for (const auto& [act, confidence] : heard) {
    Reading reading = read(tables, said, act);
    if (tables.people) resolve_name(tables, said, belief, reading);
    for (const Item item : reading.stated) evidence.push({item, confidence});
    for (const int slot : reading.asked) {
      float& requested = belief.requested[slot];
      requested = requested + confidence < 1 ? requested + confidence : 1;
    }
    method_evidence[reading.method] += confidence;
    searches += !reading.stated.empty() && reading.method != kByName ? confidence : 0;
    belief.discourse[discourse_of(act.type)] += confidence;
  }

  const bool first_turn = said.type == System::kHello;
  if (!evidence.empty()) focus(tables, evidence.begin(), evidence.end(), belief);
  if (!evidence.empty() || first_turn) summarise(tables, belief);
  update_method(method_evidence, belief);
  belief.wanted = 0;
  for (int slot = 0; slot < tables.slots; ++slot)
    belief.wanted |= belief.requested[slot] > 0.5F ? bit(slot) : 0;
  if (belief.mode == kByAlternatives && !belief.polite()) belief.alternatives_asked = true;
  if (tables.people) incur(said, heard, method_evidence[kByAlternatives], searches, belief);
  if (tables.per_slot_belief) extend_history(said, interjected, belief);
}

}  // namespace acerlab::sim
