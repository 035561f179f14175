// Parses numeric columns, and bins their numbers into named ranges that users can search by.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// A searchable column with more distinct numbers than this is binned into at most kRanges ranges.
inline constexpr int kMaxUnbinned = 10;
inline constexpr int kRanges = 5;

/// Recognises currency signs and common currency codes. Rarer codes are treated as ordinary words.
bool is_currency(std::string_view text);

/// The numbers of a column, which all have the same prefix and suffix, such as a currency or a unit.
struct Quantities {
  /// Returns nullopt unless all texts are numbers with the same prefix and suffix. Codes such as 007 are not.
  static std::optional<Quantities> read(const std::vector<std::string_view>& texts);

  /// Returns whether the prefix is empty or one of six currency signs, and no text has a fraction, Indian
  /// digit grouping or a digit in its unit.
  bool are_plain(const std::vector<std::string_view>& texts) const;
  /// Returns whether the prefix is a word other than a currency, so the cells may be labels, as in "bus 45".
  bool follow_word() const;
  int distinct() const;
  /// Formats a number in its canonical spelling, with the prefix and suffix.
  std::string name(double number) const;
  /// Maps each number to its `name`. If there are over kMaxUnbinned distinct numbers, maps each to its range
  /// instead, such as "45 to 79". The ranges hold roughly equally many rows.
  std::map<double, std::string> names() const;

  std::vector<double> numbers;  ///< one for each text
  std::string before, after;
  /// The index of the first text, such as 1.250, whose separator could mark either decimals or thousands. It
  /// is parsed with "." as the decimal point.
  std::optional<std::size_t> doubtful;
  std::map<double, std::string> fractions;  ///< the spelling of numbers written with a fraction, such as 1½
  std::string clock;                        ///< empty unless the numbers are times or dates (moments.h)
};

/// A column that is mostly numbers, possibly in different units.
struct MixedQuantities {
  /// Returns nullopt unless at least half of the texts are numbers. In a column of money, "free" is 0.
  static std::optional<MixedQuantities> read(const std::vector<std::string_view>& texts, bool is_money);

  Quantities quantities;         ///< the numbers of the texts that are not `odd`, in the most common unit
  std::vector<std::size_t> odd;  ///< the indices of texts that are not numbers, or have an incompatible unit
  std::vector<std::size_t> adapted;  ///< the indices of numbers given, or converted to, the column's unit
};

}  // namespace acerlab::assistant
