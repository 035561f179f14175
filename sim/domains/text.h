// The one form in which a domain holds text, so that what reads alike compares equal.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::sim {

/// Case-folded and in Unicode's form NFKC, with plain dashes and apostrophes, single spaces between words,
/// and no control or invisible characters. Fractions, and the power in 10², stay as they are, since NFKC
/// would make another number of them. Nothing if the text is not UTF-8.
std::optional<std::string> folded(std::string_view text);
/// The same without that exception.
std::optional<std::string> wholly_folded(std::string_view text);

/// The character that UTF-8 text starts with, and its bytes.
struct Character {
  static Character first_of(std::string_view text);

  /// Such as ½.
  bool is_fraction() const {
    return (point >= 0xBC && point <= 0xBE) || (point >= 0x2150 && point <= 0x215E);
  }
  /// Unicode's general category, such as "Sc" for a currency sign.
  std::string_view category() const;

  int point = -1;  ///< stays so if the text is empty or not UTF-8
  std::size_t size = 0;
};

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The runs of letters in folded text.
std::vector<std::string_view> words_in(std::string_view text);

}  // namespace acerlab::sim
