#include "assistant/language/notation.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "assistant/language/written_acts.h"
#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

std::optional<int> place_among(const std::vector<std::string>& words, const std::string& word) {
  auto found = std::ranges::find(words, word);
  if (found == words.end()) found = std::ranges::find(words, std::optional(word), folded);
  // Domains from PyDial's files, or read without Heuristic::kFractions, store ½ as 1/2.
  if (found == words.end()) found = std::ranges::find(words, wholly_folded(word));
  return found != words.end() ? std::optional(static_cast<int>(found - words.begin())) : std::nullopt;
}

/// Returns the index of `word`, or throws an InputError that calls it a `what`, such as "slot".
int number_among(const std::vector<std::string>& words, const std::string& word, std::string_view what) {
  if (const std::optional<int> place = place_among(words, word)) return *place;
  throw InputError("there is no {} {:?}; try {}", what, word, some_of(words));
}

/// A date without a time stands for its whole day, which matters if the cells have times.
Condition on_day(const Vocabulary& vocabulary, int slot, Relation relation, double midnight) {
  constexpr double kSecondsInDay = 86'400;
  Condition condition = Condition::on_number(vocabulary, slot, relation, midnight);
  for (const auto& [cell, moment] : vocabulary.scale(slot)->numbers) {
    if (moment <= midnight || moment >= midnight + kSecondsInDay) continue;
    if (relation == Relation::kAtMost) return {slot, {}, Relation::kBelow, {midnight + kSecondsInDay}};
    if (relation == Relation::kAbove) return {slot, {}, Relation::kAtLeast, {midnight + kSecondsInDay}};
    if (!condition.is_bound()) condition.widen(Condition::on_number(vocabulary, slot, relation, moment));
  }
  return condition;
}

/// Builds the condition for one alternative, such as `a` in `slot=a|b`.
Condition condition_on(const Model& model, int slot, Relation relation, const std::string& word) {
  const Vocabulary& vocabulary = model.vocabulary();
  const std::string& name = vocabulary.slots().words()[slot];
  const Scale* const scale = vocabulary.scale(slot);
  if (const auto number = scale != nullptr ? number_in(word, *scale) : std::nullopt) {
    const bool is_whole_day =
        scale->clock.find("%d") != std::string::npos && word.find(':') == std::string::npos;
    return is_whole_day ? on_day(vocabulary, slot, relation, *number)
                        : Condition::on_number(vocabulary, slot, relation, *number);
  }
  if (relation >= Relation::kBelow && scale == nullptr)
    throw InputError("{:?} is no search slot of numbers, times or dates, so it cannot be compared", name);
  if (relation >= Relation::kBelow && !scale->clock.empty())
    throw InputError("{:?} is no value of {:?}; write it like {:?}", word, name,
                     scale->numbers.begin()->first);
  if (relation >= Relation::kBelow)
    throw InputError("{:?} is no number of {:?}; give one without a unit", word, name);
  if (relation == Relation::kIs && word == "dontcare") return Condition::of({slot, kDontcare});
  const Lexicon& values = vocabulary.values(slot);
  if (values.has(word)) return {slot, {values.number(word)}, relation};
  const std::vector<std::string> choices = vocabulary.choices(slot);
  if (model.tables().is_search(slot) && scale == nullptr && !place_among(choices, word))
    return {slot, {}, relation, {}, {word}};
  return {slot, {number_among(choices.empty() ? values.words() : choices, word, name)}, relation};
}

Condition condition_of(const Model& model, const WrittenItem& written) {
  const Vocabulary& vocabulary = model.vocabulary();
  const auto& [name, relation, values, quoted] = written;
  const std::string whole = fmt::to_string(fmt::join(values, "|"));
  const bool is_topic = name.empty() || (name == "this" && !vocabulary.slots().has(name));
  if (is_topic && whole == "dontcare") return Condition::of({kNoSlot, kDontcare});
  if (name == vocabulary.noun_slot() && !values.empty()) return Condition::of({kTypeSlot, 0});
  // Transcripts may write "type" before the noun even where the domain has a slot of that name.
  const Lexicon& slots = vocabulary.slots();
  if (name == "type" && whole == vocabulary.noun() && !vocabulary.values(slots.number(name)).has(whole))
    return Condition::of({kTypeSlot, 0});
  const int slot = number_among(slots.words(), name, "slot");
  if (values.empty()) return Condition::of({slot, kNone});
  if (whole.empty() || whole == "not available") return Condition::of({slot, kNotAvailable});
  if (relation == Relation::kIsNot && slot == model.tables().name)
    return Condition::of({kNotName, number_among(vocabulary.values(slot).words(), whole, name)});
  if (relation >= Relation::kBelow || vocabulary.values(slot).has(whole))
    return condition_on(model, slot, relation, whole);
  Condition condition{slot, {}, relation};
  for (const std::string& word : values) condition.widen(condition_on(model, slot, relation, word));
  return condition;
}

using OnFault = std::function<void(const std::string& part)>;

std::string text_of(const WrittenItem& item) {
  const std::string_view sign = item.values.empty() ? "" : kRelationSigns.at(static_cast<int>(item.relation));
  return fmt::format("{}{}{}", item.slot, sign, fmt::join(item.values, "|"));
}

/// Takes out of `act` the slot that an aside such as `least(price)` is about.
Aside aside_of(const Model& model, WrittenAct& act) {
  const auto* const name = std::ranges::find(kAsideNames, act.type);
  if (name == kAsideNames.end() || act.type.empty()) return {};
  Aside aside{static_cast<Aside::Kind>(name - kAsideNames.begin())};
  act.type = "inform";
  if (aside.kind < Aside::kLess) return aside;
  if (act.items.empty() || !act.items.front().values.empty())
    throw InputError("{0} needs a slot, as in {0}(price)", *name);
  const Vocabulary& vocabulary = model.vocabulary();
  aside.slot = number_among(vocabulary.slots().words(), act.items.front().slot, "slot");
  if (vocabulary.scale(aside.slot) == nullptr)
    throw InputError("{:?} is no search slot of numbers, times or dates, so it cannot be compared",
                     act.items.front().slot);
  act.items.erase(act.items.begin());
  return aside;
}

/// `on_fault` is called while the InputError about an item is being handled.
Frame frame_of(const Model& model, WrittenAct act, const OnFault& on_fault) {
  const Aside aside = aside_of(model, act);
  Frame frame{user_act_named(act.type), {}, aside};
  const Lexicon& slots = model.vocabulary().slots();
  for (WrittenItem& written : act.items) {
    const bool is_only_asked =
        slots.has(written.slot) && !model.tables().is_informable(slots.number(written.slot));
    // If users cannot constrain a slot, confirming any value of it is treated as requesting the slot.
    if (frame.type == User::kConfirm && is_only_asked) written.values.clear();
    try {
      const Condition condition = condition_of(model, written);
      if (is_only_asked && !condition.is(kNotAvailable)) plain_act(model, {User::kInform, {condition}});
      frame.conditions.push_back(condition);
    } catch (const InputError&) {
      on_fault(text_of(written));
    }
  }
  if (frame.conditions.empty() && !act.items.empty() && aside.kind == Aside::kNone) frame.type = User::kNull;
  return frame;
}

Frame merged(const Model& model, std::vector<Frame> frames, bool is_confirming) {
  if (frames.size() == 1) return frames.front();
  Frame whole;
  std::vector<User> types;
  for (Frame& frame : frames) types.push_back((frame = normalised(model, frame)).type);
  if (is_confirming &&
      std::ranges::any_of(types, [](User type) { return type == User::kAffirm || type == User::kNegate; }))
    std::erase(types, User::kReqalts);
  whole.type = leading_type(types, std::ranges::any_of(frames, [](const Frame& frame) {
                              return !frame.conditions.empty() || frame.aside.kind != Aside::kNone;
                            }));
  for (const Frame& frame : frames) {
    if (frame.aside.kind != Aside::kNone && whole.aside.kind != Aside::kRestart) whole.aside = frame.aside;
    for (const Condition& one : frame.conditions) {
      const bool only_asks =
          frame.type == User::kConfirm && whole.type != User::kConfirm && model.tables().is_search(one.slot);
      whole.conditions.push_back(only_asks ? Condition::of({one.slot, kNone}) : one);
    }
  }
  return whole;
}

WrittenAct one_act(std::string_view text) {
  std::vector<WrittenAct> acts = written_acts(text);
  if (acts.size() > 1) throw InputError("{:?} holds several acts, and the system says one at a time", text);
  return acts.front();
}

}  // namespace

Frame parse_frame(const Model& model, std::string_view text, std::vector<std::string>* ignored,
                  bool is_confirming) {
  std::vector<std::string> unknown;
  std::exception_ptr first_fault;
  const OnFault on_fault = [&](const std::string& part) {
    if (ignored == nullptr) throw;
    first_fault = first_fault ? first_fault : std::current_exception();
    unknown.push_back(part);
  };
  std::vector<Frame> frames;
  for (const WrittenAct& act : written_acts(text)) {
    // Without its name, the rest would be taken to be about another row.
    for (const WrittenItem& item : act.items) {
      if (item.slot == kNameSlot && item.relation == Relation::kIs) condition_of(model, item);
    }
    try {
      frames.push_back(frame_of(model, act, on_fault));
    } catch (const InputError&) {
      on_fault(act.type + "()");
    }
  }
  const Frame frame = merged(model, frames, is_confirming);
  if (first_fault && frame.type == User::kNull) std::rethrow_exception(first_fault);
  if (ignored != nullptr) ignored->insert(ignored->end(), unknown.begin(), unknown.end());
  return frame;
}

UserAct parse_user_act(const Model& model, std::string_view text) {
  return plain_act(model, parse_frame(model, text));
}

SystemAct parse_system_act(const Model& model, std::string_view text, Wishes* wishes) {
  const auto [type, items] = one_act(text);
  const auto is_named = [&name = type](System one) { return name_of(one) == name; };
  SystemAct act{is_named(System::kReprompt) ? System::kReprompt
                : is_named(System::kCount)
                    ? System::kCount
                    : static_cast<System>(number_among(system_act_names(), type, "act"))};
  std::vector<Condition> sets;  // the conditions so far of the last item, if that is a wish
  for (const WrittenItem& written : items) {
    if (written.slot == kNameSlot && written.values == std::vector<std::string>{"none"} && !written.quoted) {
      act.type = System::kNoMatch;
      continue;
    }
    const Condition condition = condition_of(model, written);
    std::optional<int> value = condition.single();
    if (wishes != nullptr && act.type != System::kOffer && model.tables().is_search(condition.slot) &&
        value != kNone) {
      if (act.type == System::kSelect || (!sets.empty() && sets.back().slot != condition.slot)) sets.clear();
      if (!sets.empty()) act.items.pop();
      sets.push_back(condition);
      value = wishes->item_of(sets).value;
    } else if (!value && written.relation == Relation::kIs && written.values.size() == 1) {
      value = number_among(model.vocabulary().values(condition.slot).words(), written.values.front(),
                           written.slot);
    }
    if (!value || act.items.full())
      throw InputError("a system act holds at most {} items, each of one value; mend {:?}", kMaxSlots, text);
    act.items.push({condition.slot, *value});
  }
  if (act.type == System::kNoMatch && act.value_of(kNotName) != kNone) act.type = System::kNoMore;
  return act;
}

void require_complete(const Tables& tables, const SystemAct& act, std::string_view text) {
  const bool on_slot =
      act.type == System::kRequest || act.type == System::kConfirm || act.type == System::kSelect;
  const bool lists_namesakes = tables.people && !act.items.empty() && asks_which(act, tables.name) &&
                               row_of(tables, act.items[0].value) != kNone;
  if (on_slot && (act.items.empty() || !tables.is_search(act.items[0].slot)) && !lists_namesakes)
    throw InputError("{:?} must name a search slot", text);
  if (act.type == System::kConfirm && act.items[0].value != kDontcare && act.items[0].value >= kNone)
    throw InputError("{:?} must name a value", text);
  if (act.type == System::kOffer && act.value_of(tables.name) >= kNone)
    throw InputError("{:?} must name a venue, or have name=none", text);
}

}  // namespace acerlab::assistant
