#include "assistant/language/frame.h"

#include <fmt/format.h>

#include <algorithm>

#include "assistant/tables/moments.h"
#include "assistant/tables/quantities.h"
#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {

Relation opposite(Relation relation) {
  using enum Relation;
  return std::array{kIsNot, kIs, kAtLeast, kAbove, kAtMost, kBelow}.at(static_cast<int>(relation));
}

Condition Condition::on_number(const Vocabulary& vocabulary, int slot, Relation relation, double number) {
  const std::vector<std::string> choices = vocabulary.choices(slot);
  const std::map<std::string, double>& numbers = vocabulary.scale(slot)->numbers;
  for (int value = 0; relation < Relation::kBelow && value < std::ssize(choices); ++value) {
    if (numbers.contains(choices[value]) && numbers.at(choices[value]) == number)
      return {slot, {value}, relation};
  }
  return {slot, {}, relation, {number}};
}

std::optional<int> Condition::single() const {
  if (relation != Relation::kIs || values.size() != 1 || !numbers.empty() || !unknown.empty())
    return std::nullopt;
  return values.front();
}

void Condition::widen(const Condition& other) {
  const auto add = [](auto& own, const auto& more) {
    for (const auto& one : more) {
      if (std::ranges::count(own, one) == 0) own.push_back(one);
    }
  };
  add(values, other.values);
  add(numbers, other.numbers);
  add(unknown, other.unknown);
  if (std::ranges::count(values, kDontcare) > 0) *this = of({slot, kDontcare});
}

bool holds_lists(const Model& model, int slot) {
  return slot >= 0 && has(model.tables().grouped, slot) && model.vocabulary().scale(slot) == nullptr;
}

int truth_value(const Model& model, int slot, bool truth) {
  constexpr std::array kTrue{"yes", "true", "y", "1"}, kFalse{"no", "false", "n", "0"};
  const Lexicon& values = model.vocabulary().values(slot);
  const auto find = [&](const auto& spellings) {
    const auto found = std::ranges::find_if(spellings, [&](const char* word) { return values.has(word); });
    return found == spellings.end() ? kNone : values.number(*found);
  };
  const bool is_switch =
      model.tables().is_search(slot) && values.size() == 2 && find(kTrue) != kNone && find(kFalse) != kNone;
  return is_switch ? find(truth ? kTrue : kFalse) : kNone;
}

std::optional<double> number_in(std::string_view text, const Scale& scale) {
  if (!scale.clock.empty()) return seconds_in(text, scale.clock);
  const std::optional<Quantities> read = Quantities::read({text});
  const auto fits = [](const std::string& unit, const std::string& own) {
    return unit.empty() || folded(unit) == folded(own);
  };
  if (!read || !fits(read->before, scale.before) || !fits(read->after, scale.after)) return std::nullopt;
  return read->numbers.front();
}

std::string number_text(double number, const Scale& scale) {
  return Quantities{.before = scale.before, .after = scale.after, .clock = scale.clock}.name(number);
}

std::string text_of(const Vocabulary& vocabulary, std::span<const Condition> conditions) {
  std::vector<std::string> texts;
  for (const Condition& condition : conditions) {
    if (const std::optional<int> value = condition.single()) {
      texts.push_back(vocabulary.text(Item{condition.slot, *value}));
      continue;
    }
    std::vector<std::string> alternatives;
    for (const int value : condition.values)
      alternatives.push_back(fmt::format("{:?}", vocabulary.values(condition.slot).words()[value]));
    for (const double number : condition.numbers)
      alternatives.push_back(number_text(number, {.clock = vocabulary.scale(condition.slot)->clock}));
    for (const std::string& word : condition.unknown) alternatives.push_back(fmt::format("{:?}", word));
    texts.push_back(fmt::format("{}{}{}", vocabulary.text(Item{condition.slot, kNone}),
                                kRelationSigns.at(static_cast<int>(condition.relation)),
                                fmt::join(alternatives, "|")));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string text_of(const Vocabulary& vocabulary, const Frame& frame) {
  std::string act = fmt::format("{}({})", user_act_names()[static_cast<int>(frame.type)],
                                text_of(vocabulary, frame.conditions));
  const auto [kind, slot] = frame.aside;
  if (kind == Aside::kNone) return act;
  return fmt::format("{}({}){}", kAsideNames.at(kind), vocabulary.text(Item{slot, kNone}),
                     act == "inform()" ? "" : '+' + act);
}

UserAct plain_act(const Model& model, const Frame& frame) {
  const Vocabulary& vocabulary = model.vocabulary();
  if (frame.conditions.size() > kUserItems)
    throw InputError("an act holds at most {} items; say the rest in another", kUserItems);
  if (frame.aside.kind != Aside::kNone)
    throw InputError("only a conversation takes {}", text_of(vocabulary, frame));
  UserAct act{frame.type};
  for (const Condition& condition : frame.conditions) {
    const int slot = condition.slot;
    if (!condition.unknown.empty())
      throw InputError("there is no {} {:?}; try {}", vocabulary.slots().words()[slot],
                       condition.unknown.front(), some_of(vocabulary.choices(slot)));
    // The first item of `deny(slot=wrong, slot=right)` may echo any table cell, as the tracker ignores it.
    const bool repeats_a_cell = frame.type == User::kDeny && act.items.empty();
    const std::optional<int> value =
        repeats_a_cell ? condition.single().value_or(kNotAvailable) : condition.single();
    if (slot >= 0 && value != kNone && !model.tables().is_informable(slot))
      throw InputError("{:?} is no search slot; ask for it with request({})",
                       vocabulary.slots().words()[slot], vocabulary.text(Item{slot, kNone}));
    if (value == kNotAvailable && !repeats_a_cell)
      throw InputError("{:?} has no value; give one, or dontcare", vocabulary.slots().words()[slot]);
    if (!value ||
        (slot >= 0 && *value < kFirstWish && *value >= model.tables().slot[slot].values && !repeats_a_cell))
      throw InputError("{} is a set of values, which only a conversation takes; give one value, or use deny",
                       text_of(vocabulary, {&condition, 1}));
    act.items.push({slot, *value});
  }
  return act;
}

}  // namespace acerlab::assistant
