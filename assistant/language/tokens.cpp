#include "assistant/language/tokens.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

bool is_numeral(char letter) { return letter >= '0' && letter <= '9'; }

/// Returns true for Thai, Lao, Burmese, Khmer, kana, Han and Hangul, where words need not end in a space.
bool stands_alone(utf8proc_int32_t point) {
  constexpr std::pair<int, int> kBlocks[] = {{0xE00, 0xEFF},   {0x1000, 0x109F}, {0x1780, 0x17FF},
                                             {0x3040, 0x9FFF}, {0xAC00, 0xD7AF}, {0x20000, 0x3FFFF}};
  return std::ranges::any_of(kBlocks,
                             [=](auto block) { return point >= block.first && point <= block.second; });
}

/// Strips a letter's accents. Other marks, such as the vowel signs of Indic scripts, are kept.
utf8proc_int32_t unaccented(utf8proc_int32_t point) {
  constexpr utf8proc_int32_t kDotlessI = 0x131;
  std::array<utf8proc_int32_t, 4> parts{};
  const auto count = utf8proc_decompose_char(point, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
  if (count > 1 && parts[1] >= 0x300 && parts[1] <= 0x36F) return parts[0];
  return point == kDotlessI ? 'i' : point;
}

/// Returns whether the punctuation at `at` is part of a number or a time, as in -5, .5, 1,200 and 14:20.
bool is_in_number(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at + 1);
  const auto digits = std::ranges::find_if_not(rest, is_numeral) - rest.begin();
  const char before = at == 0 ? ' ' : text[at - 1];
  if (digits == 0) return false;
  if (text[at] == '-')
    return !is_numeral(before) && !(before >= 'a') && !(at > 1 && before == ' ' && is_numeral(text[at - 2]));
  if (text[at] == ',') return is_numeral(before) && digits == 3;
  return text[at] == '.' ? is_numeral(before) || before == ' '
                         : is_numeral(before) && (text[at] == ':' || text[at] == '/');
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  Token next;
  bool open = false;
  for (std::size_t at = 0; at < text.size(); at += Character::first_of(text.substr(at)).size) {
    const Character letter = Character::first_of(text.substr(at));
    const int point = letter.point;
    if (point == '\'' || (point >= 0x300 && point <= 0x36F)) continue;
    const char kind = letter.category()[0];
    const bool ends_sign =
        point == '=' && at > 0 && std::string_view("<>!").find(text[at - 1]) != std::string_view::npos;
    const bool alone = (kind == 'S' && point != '=') || point == '#' || point == '*' || stands_alone(point) ||
                       text.substr(at).starts_with("!=");
    if (!alone && !ends_sign && kind != 'L' && kind != 'M' && kind != 'N' && !is_in_number(text, at)) {
      open = false;
      for (auto token = tokens.rbegin(); point == '?' && token != tokens.rend(); ++token) {
        token->in_question = true;
        if (token->opens_clause) break;
      }
      next.opens_clause |= point < 128 && std::string_view(",;.!?").find(text[at]) != std::string_view::npos;
      next.after_dash |= point == '-';
      continue;
    }
    const bool ends_number =
        open && kind == 'L' && tokens.back().text.find_first_not_of("-.,0123456789") == std::string::npos;
    if (!ends_sign && (alone || !open || ends_number)) tokens.push_back(std::exchange(next, {}));
    open = !alone && !ends_sign;
    std::array<utf8proc_uint8_t, 4> bytes{};
    tokens.back().text.append(bytes.begin(),
                              bytes.begin() + utf8proc_encode_char(unaccented(point), bytes.data()));
  }
  return tokens;
}

std::string key_of(std::span<const Token> tokens) {
  std::string key;
  for (const Token& token : tokens) {
    const bool joins = key.empty() || (is_numeral(key.back()) && !is_numeral(token.text.front()));
    key += (joins ? "" : " ") + token.text;
  }
  return key;
}

}  // namespace acerlab::assistant
