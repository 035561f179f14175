#include "sim/domains/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

namespace acerlab::sim {

namespace {

std::optional<std::string> normalised(std::string_view text) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                     UTF8PROC_IGNORE | UTF8PROC_LUMP | UTF8PROC_STRIPCC | UTF8PROC_NLF2LF);
  utf8proc_uint8_t* mapped = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                 &mapped, kOptions);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(mapped), size);
}

std::string singly_spaced(std::string_view text) {
  std::string result;
  bool gap = false;
  for (const char letter : text) {
    if (letter == ' ' || letter == '\n') {
      gap = !result.empty();
      continue;
    }
    if (std::exchange(gap, false)) result += ' ';
    result += letter;
  }
  return result;
}

}  // namespace

std::optional<std::string> wholly_folded(std::string_view text) {
  const std::optional<std::string> result = normalised(text);
  return result ? std::optional(singly_spaced(*result)) : std::nullopt;
}

std::optional<std::string> folded(std::string_view text) {
  std::string result;
  bool after_digit = false;
  for (std::size_t at = 0; at < text.size();) {
    const Character next = Character::first_of(text.substr(at));
    if (next.point < 0) return std::nullopt;
    const bool stays = next.is_fraction() || (after_digit && next.category() == "No");
    after_digit = stays || (next.point >= '0' && next.point <= '9');
    at += next.size;
    if (!stays) continue;
    result += normalised(text.substr(0, at - next.size)).value_or("");
    result += text.substr(at - next.size, next.size);
    text.remove_prefix(std::exchange(at, 0));
  }
  return singly_spaced(result + normalised(text).value_or(""));
}

Character Character::first_of(std::string_view text) {
  Character found;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                     &found.point);
  found.size = size > 0 ? size : 1;
  return found;
}

std::string_view Character::category() const { return utf8proc_category_string(point); }

std::vector<std::string_view> words_in(std::string_view text) {
  const auto is_letter = [](unsigned char byte) { return (byte >= 'a' && byte <= 'z') || byte > 127; };
  std::vector<std::string_view> words;
  for (const auto* at = text.begin(); (at = std::find_if(at, text.end(), is_letter)) != text.end();)
    at = words.emplace_back(at, std::find_if_not(at, text.end(), is_letter)).end();
  return words;
}

}  // namespace acerlab::sim
