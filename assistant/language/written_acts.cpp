#include "assistant/language/written_acts.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

class Scanner {
 public:
  explicit Scanner(std::string_view text) : whole_(text), rest_(text) {}

  std::vector<WrittenAct> acts() {
    std::vector<WrittenAct> all{act()};
    while (skip("+") || skip(";")) all.push_back(act());
    skip_blanks();
    if (!rest_.empty()) refuse("text follows its closing bracket");
    return all;
  }

 private:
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
    return act;
  }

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

}  // namespace

std::vector<WrittenAct> written_acts(std::string_view text) { return Scanner(text).acts(); }

bool looks_like_act(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kBlanks);
  const std::size_t bracket = text.find('(');
  if (bracket == std::string_view::npos) return false;
  const std::string_view head = text.substr(first, bracket - first);
  const auto is_letter = [](char letter) { return (letter | ' ') >= 'a' && (letter | ' ') <= 'z'; };
  return std::ranges::count(user_act_names(), folded(head)) > 0 ||
         (!head.empty() && std::ranges::all_of(head, is_letter));
}

User user_act_named(const std::string& name) {
  const std::vector<std::string>& names = user_act_names();
  const auto found = std::ranges::find(names, name == "silence" ? "null" : name);
  if (found == names.end()) throw InputError("there is no act {:?}; try {}", name, some_of(names));
  return static_cast<User>(found - names.begin());
}

User leading_type(std::span<const User> types, bool has_items) {
  using enum User;
  const auto is_said = [&](User type) { return std::ranges::count(types, type) > 0; };
  if (is_said(kBye) && !has_items && !is_said(kReqalts)) return kBye;
  for (const User type : {kReqalts, kNegate, kAffirm, kRequest, kInform, kConfirm, kDeny, kBye, kRepeat,
                          kReqmore, kThankyou, kAck, kHello}) {
    if (is_said(type)) return type;
  }
  return kNull;
}

}  // namespace acerlab::assistant
