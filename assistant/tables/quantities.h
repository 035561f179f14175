// Columns of numbers, and the named ranges that make a search slot of one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// A search slot of more distinct numbers than this is cut into at most kRanges.
inline constexpr int kMostUncut = 10;
inline constexpr int kRanges = 5;

/// The numbers of a column, which share whatever stands before and after them, such as a currency or a unit.
struct Quantities {
  /// Nothing unless each text is such a number. Codes, such as 007, are not.
  static std::optional<Quantities> read(const std::vector<std::string_view>& texts);

  /// Whether the texts have one of six currency signs or none, and no other prefix, fraction or unit with a
  /// digit.
  bool are_plain(const std::vector<std::string_view>& texts) const;
  /// Whether `before` is a word that is no currency, and so may be part of a label, as in "bus 45".
  bool follow_word() const;
  /// How many of the numbers differ.
  int distinct() const;
  /// A number in one spelling, with what stands around it.
  std::string name(double number) const;
  /// For each number, itself in one spelling, or past kMostUncut its range, such as "45 to 79". The ranges
  /// hold about equally many.
  std::map<double, std::string> names() const;

  std::vector<double> numbers;  ///< one for each text
  std::string before, after;
  /// The first text, such as 1.250, whose mark could as well be the other kind. It has been read with a
  /// decimal point.
  std::optional<std::size_t> doubtful;
  std::map<double, std::string> fractions;  ///< those that were written with one, such as 1½
};

/// A column that is mostly numbers, though they are not all written alike.
struct MixedQuantities {
  /// Nothing unless at least half of the texts are numbers. In a column of money, "free" is 0.
  static std::optional<MixedQuantities> read(const std::vector<std::string_view>& texts, bool is_money);

  Quantities quantities;         ///< of the texts that are not `odd`, in the commonest unit
  std::vector<std::size_t> odd;  ///< the places of those that are no number, or one of another kind
  std::vector<std::size_t>
      adapted;  ///< those of the numbers that were given the column's unit, or converted to it
};

}  // namespace acerlab::assistant
