// Text normalisation ("folding"), so that strings that look alike compare equal. Domains store folded text.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::sim {

/// Returns the text case-folded and in Unicode NFKC, with ASCII dashes and apostrophes, single spaces, and no
/// control or invisible characters. Fractions such as ½ and powers such as 10² are kept, since NFKC would
/// change their value. Returns nullopt if the text is not UTF-8.
std::optional<std::string> folded(std::string_view text);
/// Works like `folded`, but normalises fractions and powers too.
std::optional<std::string> wholly_folded(std::string_view text);

/// One decoded UTF-8 code point, and its length in bytes.
struct Character {
  static Character first_of(std::string_view text);

  bool is_fraction() const {
    return (point >= 0xBC && point <= 0xBE) || (point >= 0x2150 && point <= 0x215E);
  }
  /// Returns the Unicode general category, such as "Sc" for a currency sign.
  std::string_view category() const;

  int point = -1;  ///< the code point, or -1 if the text is empty or not UTF-8
  std::size_t size = 0;
};

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Returns the runs of letters in folded text.
std::vector<std::string_view> words_in(std::string_view text);

}  // namespace acerlab::sim
