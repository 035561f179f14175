#include "assistant/language/notation.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

struct WrittenItem {
  std::string slot;
  Relation relation = Relation::kIs;
  std::vector<std::string> values;  ///< empty if only the slot is written
  bool quoted = false;              ///< whether the last value was in quotes
};

struct WrittenAct {
  std::string type;
  std::vector<WrittenItem> items;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : whole_(text), rest_(text) {}

  WrittenAct act() {
    WrittenAct act{word("(")};
    expect("(");
    while (!skip(")")) {
      WrittenItem& item = act.items.emplace_back(WrittenItem{word(",()=!<>")});
      for (bool more = relation(item); more; more = skip("|")) {
        item.quoted = starts("\"") || starts("'");
        item.values.push_back(word(",()|"));
      }
      if (!starts(")")) expect(",");
    }
    skip_blanks();
    if (!rest_.empty()) refuse("text follows its closing bracket");
    return act;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("cannot read {:?}: {}; write it as type(slot=\"value\", slot)", whole_, cause);
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks), rest_.size())); }

  bool starts(std::string_view mark) {
    skip_blanks();
    return rest_.starts_with(mark);
  }

  bool skip(std::string_view mark) {
    const bool found = starts(mark);
    if (found) rest_.remove_prefix(mark.size());
    return found;
  }

  bool relation(WrittenItem& item) {
    using enum Relation;
    for (const Relation relation : {kAtMost, kAtLeast, kBelow, kAbove, kIsNot, kIs}) {
      if (!skip(kRelationSigns.at(static_cast<int>(relation)))) continue;
      item.relation = relation;
      return true;
    }
    return false;
  }

  void expect(std::string_view mark) {
    if (!skip(mark)) refuse(mark == "," ? "a comma or a closing bracket is missing" : "it has no brackets");
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Decodes the escape sequence after a backslash, as written by fmt's {:?}.
  std::string escaped() {
    const std::string_view kind = take(1);
    const std::size_t digits = kind == "x" ? 2 : kind == "u" ? 4 : kind == "U" ? 8 : 0;
    if (digits == 0) return std::string(kind == "n" || kind == "r" || kind == "t" ? " " : kind);
    const std::string_view hex = take(digits);
    utf8proc_int32_t point = -1;
    if (std::from_chars(hex.begin(), hex.end(), point, 16).ptr != hex.end() ||
        !utf8proc_codepoint_valid(point))
      refuse("a backslash is followed by no character's number");
    std::array<utf8proc_uint8_t, 4> bytes{};
    return {bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data())};
  }

  /// Reads quoted text, or unquoted text up to one of the characters in `ends`.
  std::string word(std::string_view ends) {
    std::string text;
    if (starts("\"") || starts("'")) {
      const std::string_view quote = take(1);
      for (std::string_view letter = take(1); letter != quote; letter = take(1)) {
        if (letter.empty()) refuse("a quote is not closed");
        text += letter == "\\" ? escaped() : std::string(letter);
      }
    } else {
      text = take(rest_.find_first_of(ends));
    }
    const std::optional<std::string> clean = folded(text);
    if (!clean) refuse("it is not UTF-8");
    return *clean;
  }

  std::string_view whole_, rest_;
};

/// Returns the index of `word`, or throws an InputError that calls it a `what`, such as "slot".
int number_among(const std::vector<std::string>& words, const std::string& word, std::string_view what) {
  auto found = std::ranges::find(words, word);
  if (found == words.end()) found = std::ranges::find(words, std::optional(word), folded);
  // Domains from PyDial's files, or read without Heuristic::kFractions, store ½ as 1/2.
  if (found == words.end()) found = std::ranges::find(words, wholly_folded(word));
  if (found != words.end()) return static_cast<int>(found - words.begin());
  throw InputError("there is no {} {:?}; try {}", what, word, some_of(words));
}

/// Builds the condition for one alternative, such as `a` in `slot=a|b`.
Condition condition_on(const Vocabulary& vocabulary, int slot, Relation relation, const std::string& word) {
  const std::string& name = vocabulary.slots().words()[slot];
  const Scale* const scale = vocabulary.scale(slot);
  if (const auto number = scale != nullptr ? number_in(word, *scale) : std::nullopt)
    return Condition::on_number(vocabulary, slot, relation, *number);
  if (relation >= Relation::kBelow && scale == nullptr)
    throw InputError("{:?} is no search slot of numbers, so it cannot be compared", name);
  if (relation >= Relation::kBelow)
    throw InputError("{:?} is no number of {:?}; give one without a unit", word, name);
  if (relation == Relation::kIs && word == "dontcare") return Condition::of({slot, kDontcare});
  const Lexicon& values = vocabulary.values(slot);
  if (values.has(word)) return {slot, {values.number(word)}, relation};
  const std::vector<std::string> choices = vocabulary.choices(slot);
  return {slot, {number_among(choices.empty() ? values.words() : choices, word, name)}, relation};
}

Condition condition_of(const Model& model, const WrittenItem& written) {
  const Vocabulary& vocabulary = model.vocabulary();
  const auto& [name, relation, values, quoted] = written;
  const std::string whole = fmt::to_string(fmt::join(values, "|"));
  if (name.empty() && whole == "dontcare") return Condition::of({kNoSlot, kDontcare});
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
    return condition_on(vocabulary, slot, relation, whole);
  Condition condition{slot, {}, relation};
  for (const std::string& word : values) condition.widen(condition_on(vocabulary, slot, relation, word));
  return condition;
}

}  // namespace

Frame parse_frame(const Model& model, std::string_view text) {
  auto [type, items] = Scanner(text).act();
  Frame frame{type == "silence" ? User::kNull
                                : static_cast<User>(number_among(user_act_names(), type, "act"))};
  for (WrittenItem& written : items) {
    // If users cannot constrain a slot, confirming any value of it is treated as requesting the slot.
    const Lexicon& slots = model.vocabulary().slots();
    if (frame.type == User::kConfirm && slots.has(written.slot) &&
        !model.tables().is_informable(slots.number(written.slot)))
      written.values.clear();
    frame.conditions.push_back(condition_of(model, written));
  }
  return frame;
}

UserAct parse_user_act(const Model& model, std::string_view text) {
  return plain_act(model, parse_frame(model, text));
}

SystemAct parse_system_act(const Model& model, std::string_view text) {
  const auto [type, items] = Scanner(text).act();
  SystemAct act{static_cast<System>(number_among(system_act_names(), type, "act"))};
  for (const WrittenItem& written : items) {
    if (written.slot == kNameSlot && written.values == std::vector<std::string>{"none"} && !written.quoted) {
      act.type = System::kNoMatch;
      continue;
    }
    const Condition condition = condition_of(model, written);
    std::optional<int> value = condition.single();
    if (!value && written.relation == Relation::kIs && written.values.size() == 1)
      value = number_among(model.vocabulary().values(condition.slot).words(), written.values.front(),
                           written.slot);
    if (!value || act.items.full())
      throw InputError("a system act holds at most {} items, each of one value; mend {:?}", kMaxSlots, text);
    act.items.push({condition.slot, *value});
  }
  if (act.type == System::kNoMatch && act.value_of(kNotName) != kNone) act.type = System::kNoMore;
  return act;
}

bool looks_like_act(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kBlanks);
  const std::size_t bracket = text.find('(');
  if (bracket == std::string_view::npos) return false;
  const std::string_view head = text.substr(first, bracket - first);
  const auto is_letter = [](char letter) { return (letter | ' ') >= 'a' && (letter | ' ') <= 'z'; };
  return std::ranges::count(user_act_names(), folded(head)) > 0 ||
         (!head.empty() && std::ranges::all_of(head, is_letter));
}

}  // namespace acerlab::assistant
