// A conversation's state and the system's replies. hearing.cpp takes the user's turns, and replay.cpp
// restores saved ones. docs/glossary.md defines act, slot, venue, belief and wish.
#include "assistant/language/conversation.h"

#include <algorithm>
#include <map>

#include "assistant/language/notation.h"
#include "sim/model/spaces.h"
#include "sim/rules/baselines.h"
#include "sim/rules/conduct.h"
#include "sim/rules/observation.h"
#include "sim/rules/tracker.h"

namespace acerlab::assistant {

Conversation::Conversation(const Model& model, const Phrasebook& phrasebook, float sure_of_bye)
    : model_(model),
      words_(model, phrasebook),
      sentences_(model, phrasebook),
      sure_of_bye_(sure_of_bye),
      now_{Wishes(model)} {
  restart();
}

Tables Conversation::tables() const {
  Tables tables = model_.tables();
  tables.people = true;
  // Size the tracker for noisy input: a real user can be misheard even if the simulated ones never were.
  tables.max_goal_cells = 2 * tables.informable + Belief::kSpareGuesses;
  tables.wish_rows = array_of<Bits>(now_.wishes.rows());
  tables.sure_of_bye = sure_of_bye_;
  tables.preferred = array_of<int>(now_.preferred);
  tables.has_preference = !now_.preferred.empty();
  tables.declined = array_of<int>(now_.declined);
  tables.declined_count = static_cast<int>(now_.declined.size());
  return tables;
}

void Conversation::restart() {
  now_ = {Wishes(model_)};
  start_tracking(tables(), now_.belief);
}

void Conversation::note_venues(std::span<const Item> items) {
  for (const Item item : items) {
    if ((item.slot == model_.tables().name || item.slot == kNotName) && item.value < kFirstWish)
      now_.venues.insert(item.value);
  }
}

std::vector<kernels::Cell> Conversation::observation() const {
  const Tables own = tables();
  Belief seen = now_.belief;
  // The full observation has no entry for a wish, so substitute the value of a row that meets the wish.
  const bool full = !own.compact_belief && !own.per_slot_belief && own.top_goals == 0;
  for (auto& [item, chance] : seen.guesses) {
    if (!full || !is_wish(item.value)) continue;
    const int row = find_match(own, {&item, &item + 1}, [](int /*row*/) { return true; });
    item.value = row == kNone ? 0 : own.first_value(row, item.slot);
  }
  std::vector<kernels::Cell> cells(model_.spaces().cells.size() + seen.guesses.size());
  cells.resize(observe(own, seen, cells.data()));
  std::map<int, float> sums;
  for (const auto [index, value] : cells) sums[index] += value;
  cells.clear();
  for (const auto& [index, value] : sums) cells.push_back({index, as_cell(value)});
  return cells;
}

std::vector<float> Conversation::mask() const {
  std::vector<float> allowed(summary_actions(model_.tables()));
  write_mask(tables(), now_.belief, allowed.data());
  return allowed;
}

std::vector<Conversation::Share> Conversation::belief() const {
  const Belief& belief = now_.belief;
  const Vocabulary& vocabulary = model_.vocabulary();
  const auto& slots = vocabulary.slots().words();
  std::vector<Share> shares;
  for (const auto& [item, chance] : belief.guesses) {
    if (item.value == kNone) continue;
    shares.push_back({"goal", slots[item.slot],
                      item.value == kDontcare ? "dontcare"
                      : is_wish(item.value)   ? in_words(item)
                                              : vocabulary.values(item.slot).words()[item.value],
                      chance});
  }
  for (int slot = 0; slot < std::ssize(slots); ++slot) {
    if (belief.requested[slot] > 0) shares.push_back({"requested", slots[slot], "", belief.requested[slot]});
  }
  for (int method = kByConstraints; method < kMethods; ++method) {
    if (belief.method[method] > 0)
      shares.push_back({"method", "", method_names()[method], belief.method[method]});
  }
  return shares;
}

int Conversation::matches() const {
  int count = 0;
  find_match(tables(), all_of(constraints()), [&count](int /*row*/) {
    ++count;
    return false;
  });
  return count;
}

void Conversation::answer_aside(Rng& rng, SystemAct& act) const {
  const Tables own = tables();
  const auto [kind, slot] = now_.aside;
  const Belief& belief = now_.belief;
  const bool starts_afresh = kind == Aside::kRestart && belief.one_value == 0 && belief.wanted == 0;
  if (starts_afresh) act = {System::kHello};
  if (kind == Aside::kCount) {
    act = {System::kCount};
    for (const Item item : constraints()) {
      if (item.value != kDontcare) act.items.push(item);
    }
  }
  if (slot == kNoSlot) return;
  act = {};
  Composer(own, belief, rng, act).offer();
  if (act.type == System::kOffer && !has(act.slots(), slot))
    act.items.push({slot, own.value(row_of(own, act.value_of(own.name), all_of(constraints())), slot)});
}

void Conversation::say(std::optional<rl::Action> action) {
  const Tables own = tables();
  // Seed by the turn number, so that the same input always gets the same replies.
  Rng rng(0, kernels::Purpose::kEvaluation, now_.turns.size());
  SystemAct act{};
  if (action) {
    compose(own, now_.belief, rng, *action, act);
  } else {
    Composer system(own, now_.belief, rng, act);
    act_handcrafted(own, now_.belief, system);
  }
  const SystemAct chosen = act;
  answer_aside(rng, act);
  Conduct(own, now_.belief, said().type == System::kCount ? said() : now_.question, rng, act).keep();
  now_.followed_policy = act == chosen;
  now_.said = act;
  note_venues(act.items);
  if (now_.turns.empty()) return;
  now_.turns.back().action = action;
  now_.turns.back().said = text(said());
}

int Conversation::row() const {
  const Tables own = tables();
  const int venue = said().type == System::kOffer ? said().value_of(own.name) : kNone;
  return find_named(own, venue, {}, [&](int row) {
    return std::ranges::all_of(said().items,
                               [&](Item item) { return own.value(row, item.slot) == item.value; });
  });
}

int Conversation::known_venue() const {
  const Tables& own = model_.tables();
  const Belief& belief = now_.belief;
  if (row() == kNone) return kNone;
  const int venue = own.venue(row());
  const int named = belief.name_is_likely ? belief.leaders(own.name).first.item.value : kNone;
  return venue == belief.last_offered || venue == named || own.common_name[row()] == named ? venue : kNone;
}

std::string Conversation::sentence() const {
  const std::string own = sentences_.of(said(), known_venue(), now_.wishes, matches());
  const bool still_asks = is_interjection(said().type) && now_.question.type > System::kHello &&
                          now_.question.type < System::kBye;
  return still_asks ? own + ' ' + sentences_.of(now_.question, kNone, now_.wishes) : own;
}

std::string Conversation::kind() const { return kind_of(model_, said(), known_venue()); }
std::optional<Move> Conversation::move() const { return move_of(model_.tables(), now_.belief, said()); }

std::string Conversation::text(const UserAct& act, Aside aside) const {
  Frame frame{act.type, {}, aside};
  for (const Item item : act.items) std::ranges::copy(conditions(item), std::back_inserter(frame.conditions));
  return text_of(model_.vocabulary(), frame);
}

std::string Conversation::text(const SystemAct& act) const {
  return model_.vocabulary().text(
      act, [this](Item item) { return text_of(model_.vocabulary(), conditions(item)); });
}

}  // namespace acerlab::assistant
