#include "sim/language/notation.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::sim {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

struct WrittenItem {
  std::string slot;
  bool negated = false;
  std::optional<std::string> value;
  bool quoted = false;  ///< the value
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
      WrittenItem& item = act.items.emplace_back(WrittenItem{word(",()=!")});
      item.negated = skip("!=");
      if (item.negated || skip("=")) {
        item.quoted = starts("\"") || starts("'");
        item.value = word(",()");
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

  void expect(std::string_view mark) {
    if (!skip(mark)) refuse(mark == "," ? "a comma or a closing bracket is missing" : "it has no brackets");
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// What follows a backslash, as fmt's {:?} writes it.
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

  /// Text in quotes, or up to one of `ends`.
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

/// `what` is such as "slot".
int number_among(const std::vector<std::string>& words, const std::string& word, std::string_view what) {
  auto found = std::ranges::find(words, word);
  if (found == words.end()) found = std::ranges::find(words, std::optional(word), folded);
  // PyDial's files, and tables under the first rules, have no fractions.
  if (found == words.end()) found = std::ranges::find(words, wholly_folded(word));
  if (found != words.end()) return static_cast<int>(found - words.begin());
  throw InputError("there is no {} {:?}; try {}", what, word, some_of(words));
}

Item item_of(const Model& model, const WrittenItem& written) {
  const Vocabulary& vocabulary = model.vocabulary();
  const auto& [name, negated, value, quoted] = written;
  if (name.empty() && value == "dontcare") return {kNoSlot, kDontcare};
  if (name == vocabulary.noun_slot() && value) return {kTypeSlot, 0};
  // The first release wrote "type" for the noun even where the domain has a slot of that name.
  const Lexicon& slots = vocabulary.slots();
  if (name == "type" && value == vocabulary.noun() && !vocabulary.values(slots.number(name)).has(*value))
    return {kTypeSlot, 0};
  const int slot = number_among(slots.words(), name, "slot");
  if (negated && slot != model.tables().name)
    throw InputError("only a name can follow !=; use deny({}=...)", name);
  if (!value) return {slot, kNone};
  if (!negated && value == "dontcare") return {slot, kDontcare};
  if (!negated && (value->empty() || value == "not available")) return {slot, kNotAvailable};
  return {negated ? kNotName : slot, number_among(vocabulary.values(slot).words(), *value, name)};
}

template <class Act>
void push(Act& act, Item item) {
  if (act.items.full())
    throw InputError("an act holds at most {} items; say the rest in another", act.items.size());
  act.items.push(item);
}

}  // namespace

UserAct parse_user_act(const Model& model, std::string_view text) {
  const auto [type, items] = Scanner(text).act();
  UserAct act{static_cast<User>(number_among(user_act_names(), type, "act"))};
  for (const WrittenItem& written : items) {
    const Item item = item_of(model, written);
    if (item.slot >= 0 && item.value != kNone && !model.tables().is_informable(item.slot))
      throw InputError("{:?} is no search slot; ask for it with request({})", written.slot,
                       model.vocabulary().text(Item{item.slot, kNone}));
    if (item.value == kNotAvailable)
      throw InputError("{:?} has no value; give one, or dontcare", written.slot);
    push(act, item);
  }
  return act;
}

SystemAct parse_system_act(const Model& model, std::string_view text) {
  const auto [type, items] = Scanner(text).act();
  SystemAct act{static_cast<System>(number_among(system_act_names(), type, "act"))};
  for (const WrittenItem& written : items) {
    const bool nobody = written.slot == kNameSlot && written.value == "none" && !written.quoted;
    if (nobody) {
      act.type = System::kNoMatch;
    } else {
      push(act, item_of(model, written));
    }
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

}  // namespace acerlab::sim
