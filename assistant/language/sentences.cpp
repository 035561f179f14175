#include "assistant/language/sentences.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

/// A question about a column lists its possible values if there are at most this many.
constexpr int kMostChoices = 6;

struct Template {
  std::string text;
  std::vector<std::string> placeholders;  ///< besides {noun}, which every template may use
  bool by_slot = false;                   ///< whether a phrasebook may override it for a single column
};

const std::map<std::string, Template>& templates() {
  static const std::map<std::string, Template> all{
      {"noun", {}},
      {"hello", {"Hello. What kind of {noun} are you looking for?"}},
      {"request", {"What would you like for {slot}?", {"slot", "choices"}, true}},
      {"request_few", {"What would you like for {slot}: {choices}?", {"slot", "choices"}}},
      {"confirm", {"You want {wish}, is that right?", {"wish"}, true}},
      {"select", {"Do you want {choices}?", {"choices"}, true}},
      {"which", {"Which do you mean: {choices}?", {"choices"}}},
      {"another", {"another of that name"}},
      {"offer", {"How about {name}?", {"name"}}},
      {"facts", {"It has {facts}.", {"facts"}}},
      {"answer", {"As for {name}, it has {facts}.", {"name", "facts"}}},
      {"mention", {"What would you like to know about {name}?", {"name"}}},
      {"no_match", {"Sorry, I have no {wanted}.", {"wanted"}}},
      {"no_more", {"Besides {names}, I have no {wanted}.", {"names", "wanted"}}},
      {"reqmore", {"Can I help with anything else?"}},
      {"bye", {"Goodbye."}},
      {"reprompt", {"Sorry, I did not catch that."}},
      {"count", {"I have {count} {wanted}.", {"count", "wanted"}}},
      {"nouns", {"{noun}s"}},
      {"wanted", {"{noun} with {wishes}", {"wishes", "noun"}}},
      {"fact", {"{slot} {value}", {"slot", "value"}, true}},
      {"missing", {"no {slot} listed", {"slot"}, true}},
      {"any", {"any {slot}", {"slot"}, true}},
      {"not", {"other than {value}", {"value"}}},
      {"below", {"under {value}", {"value"}}},
      {"at_most", {"at most {value}", {"value"}}},
      {"above", {"over {value}", {"value"}}},
      {"at_least", {"at least {value}", {"value"}}},
      {"before", {"before {value}", {"value"}}},
      {"by", {"{value} or earlier", {"value"}}},
      {"after", {"after {value}", {"value"}}},
      {"from", {"{value} or later", {"value"}}},
      {"and", {"and"}},
      {"or", {"or"}}};
  return all;
}

/// Substitutes the placeholders. A value that ends a sentence, like "Pedlar & Co.", gets no second full stop.
std::string filled(std::string_view text, const std::vector<std::string>& names,
                   const std::vector<std::string>& values) {
  std::string result;
  for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    const std::size_t close = text.find('}', open);
    const std::string_view name = text.substr(open + 1, close - open - 1);
    const auto found = std::ranges::find(names, name);
    if (close == std::string_view::npos || found == names.end())
      throw InputError("{:?} is no placeholder there; try {}", text.substr(open, name.size() + 2),
                       some_of(names));
    (result += text.substr(0, open)) += values.at(found - names.begin());
    text.remove_prefix(close + 1);
    if (text.starts_with('.') && (result.ends_with('.') || result.ends_with('!') || result.ends_with('?')))
      text.remove_prefix(1);
  }
  return result += text;
}

}  // namespace

const char* kind_of(const Model& model, const SystemAct& act, int known) {
  constexpr std::array kKinds{"hello", "request",  "confirm", "select",   "reqmore", "bye",
                              "offer", "no_match", "no_more", "reprompt", "count"};
  const int name = model.tables().name;
  if (asks_which(act, name)) return "which";
  return act.type == System::kOffer && act.value_of(name) == known ? "answer"
                                                                   : kKinds.at(static_cast<int>(act.type));
}

Sentences::Sentences(const Model& model, const Phrasebook& phrasebook) : model_(&model) {
  own_["noun"] = model.vocabulary().noun();
  for (const auto& [key, text] : phrasebook.sentences) {
    const std::string kind = key.substr(0, key.find('.'));
    const std::string slot = folded(key.substr(std::min(key.size(), kind.size() + 1))).value_or("");
    try {
      if (!templates().contains(kind) || (kind != key && !templates().at(kind).by_slot))
        throw InputError("there is no such key; docs/conversations.md lists them");
      const Lexicon& slots = model.vocabulary().slots();
      if (kind != key && !slots.has(slot))
        throw InputError("there is no slot {:?}; try {}", slot, some_of(slots.words()));
      own_[kind == key ? key : fmt::format("{}.{}", kind, slot)] = text;
      fill(kind, Words(templates().at(kind).placeholders.size()), kind == key ? kNoSlot : slots.number(slot));
    } catch (const InputError& error) {
      throw InputError("the sentence {:?}: {}", key, error.what());
    }
  }
}

std::string Sentences::fill(const std::string& key, const Words& values, int slot) const {
  const Template& fallback = templates().at(key);
  auto own = slot == kNoSlot ? own_.end() : own_.find(key + '.' + model_->vocabulary().slots().words()[slot]);
  if (own == own_.end()) own = own_.find(key);
  Words names = fallback.placeholders, all = values;
  names.emplace_back("noun");
  all.push_back(own_.at("noun"));
  return filled(own != own_.end() ? own->second : fallback.text, names, all);
}

std::string Sentences::listed(const Words& words, const char* joint) const {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} {} {}", fmt::join(words.begin(), words.end() - 1, ", "), fill(joint), words.back());
}

std::string Sentences::slot_name(int slot) const { return model_->vocabulary().slots().words()[slot]; }

std::string Sentences::spelt(Item item, int row) const {
  const Tables& tables = model_->tables();
  const Vocabulary& vocabulary = model_->vocabulary();
  const std::vector<std::string>& words = vocabulary.values(item.slot).words();
  const Spelling* const spelling = vocabulary.spelling();
  for (int other = 0; spelling != nullptr && row == kNone && other < tables.rows; ++other) {
    if (tables.value(other, item.slot) == item.value) row = other;
  }
  if (spelling == nullptr || row == kNone) return words[item.value];
  // A duplicated name has a suffix, as in "copper lodge (seafront)", that the raw cell lacks. It is added
  // below.
  const std::string& plain = words[item.slot == tables.name ? tables.common_name[row] : item.value];
  const std::string& cell = spelling->rows[row][spelling->column_of.at(slot_name(item.slot))];
  const bool is_one_line =
      std::ranges::none_of(cell, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
  const bool is_alike = is_one_line && !cell.starts_with(' ') && !cell.ends_with(' ') &&
                        (folded(cell) == plain || vocabulary.scale(item.slot) != nullptr);
  return is_alike ? cell + words[item.value].substr(plain.size()) : words[item.value];
}

std::string Sentences::value(Item item, const Wishes& wishes) const {
  constexpr std::array kRelations{"", "not", "below", "at_most", "above", "at_least"};
  constexpr std::array kInTime{"", "not", "before", "by", "after", "from"};
  const Scale* const scale = model_->vocabulary().scale(item.slot);
  Words parts;
  for (const Condition& condition : wishes.conditions(item)) {
    Words any;
    for (const int value : condition.values) any.push_back(spelt({item.slot, value}));
    for (const double number : condition.numbers) any.push_back(number_text(number, *scale));
    any.insert(any.end(), condition.unknown.begin(), condition.unknown.end());
    const auto& relations = scale != nullptr && !scale->clock.empty() ? kInTime : kRelations;
    const std::string text = listed(any, "or");
    parts.push_back(condition.relation == Relation::kIs
                        ? text
                        : fill(relations.at(static_cast<int>(condition.relation)), {text}));
  }
  return listed(parts, "and");
}

std::string Sentences::fact(Item item, const std::string& value) const {
  if (item.value == kDontcare || item.value == kNotAvailable)
    return fill(item.value == kDontcare ? "any" : "missing", {slot_name(item.slot)}, item.slot);
  return fill("fact", {slot_name(item.slot), value}, item.slot);
}

std::string Sentences::offer(const SystemAct& act, int known) const {
  const Tables& tables = model_->tables();
  const int venue = act.value_of(tables.name);
  const auto is_own = [&](int row) {
    return std::ranges::all_of(
        act.items, [&](Item item) { return item.slot < 0 || tables.value(row, item.slot) == item.value; });
  };
  const int row = find_named(tables, venue, {}, is_own);
  const std::string name = spelt({tables.name, venue}, row);
  Words facts;
  for (const Item item : act.items) {
    if (item.slot >= 0 && item.slot != tables.name)
      facts.push_back(fact(item, item.value < kFirstWish ? spelt(item, row) : ""));
  }
  if (facts.empty()) return fill(venue == known ? "mention" : "offer", {name});
  if (venue == known) return fill("answer", {name, listed(facts, "and")});
  return fill("offer", {name}) + ' ' + fill("facts", {listed(facts, "and")});
}

std::string Sentences::of(const SystemAct& act, int known, const Wishes& wishes, int matches) const {
  const std::string kind = kind_of(*model_, act, known);
  if (act.type == System::kOffer) return offer(act, known);
  const int slot = act.items.empty() ? kNoSlot : std::max(act.items[0].slot, kNoSlot);
  const int name = model_->tables().name;
  Words names, facts;
  for (const Item item : act.items) {
    if (item.slot == kNotName || kind == "which") {
      names.push_back(spelt({name, item.value}));
    } else if (item.slot >= 0 && item.value != kNone &&
               (item.value != kDontcare || act.type < System::kOffer)) {
      facts.push_back(fact(item, item.value < kNone ? value(item, wishes) : ""));
    }
  }
  if (int count = 0; kind == "which") {
    const Tables& tables = model_->tables();
    const auto is_unlisted = [&](int /*row*/) { return ++count > act.items.size(); };
    if (find_named(tables, tables.common_name[row_of(tables, act.items[0].value)], {}, is_unlisted) != kNone)
      names.push_back(fill("another"));
  }
  const std::string noun = act.type == System::kCount && matches != 1 ? fill("nouns") : own_.at("noun");
  const std::string wanted = facts.empty() ? noun : fill("wanted", {listed(facts, "and"), noun});
  switch (act.type) {
    case System::kRequest: {
      Words choices = model_->vocabulary().choices(slot);
      const bool few = choices.size() <= kMostChoices;
      for (int value = 0; few && value < std::ssize(choices); ++value) choices[value] = spelt({slot, value});
      const bool has_own = own_.contains(kind + '.' + slot_name(slot)) ||
                           (own_.contains(kind) && !own_.contains("request_few"));
      return fill(few && !has_own ? "request_few" : kind, {slot_name(slot), listed(choices, "or")}, slot);
    }
    case System::kConfirm:
    case System::kSelect: return fill(kind, {listed(names.empty() ? facts : names, "or")}, slot);
    case System::kNoMatch: return fill(kind, {wanted});
    case System::kNoMore: return fill(kind, {listed(names, "and"), wanted});
    case System::kCount: return fill(kind, {std::to_string(matches), wanted});
    default: return fill(kind);
  }
}

}  // namespace acerlab::assistant
