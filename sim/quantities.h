// Columns of numbers, and the named ranges that make a search slot of one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::sim {

/// A search slot of more distinct numbers than this is cut into at most kRanges.
inline constexpr int kMostUncut = 10;
inline constexpr int kRanges = 5;

/// The numbers of a column, which share a currency sign or unit if they have one.
struct Quantities {
  /// Nothing unless each text is such a number. Codes, such as 007, are not.
  static std::optional<Quantities> read(const std::vector<std::string_view>& texts);

  /// How many of the numbers differ.
  int distinct() const;
  /// For each number, itself in one spelling, or past kMostUncut its range, such as "45 to 79". The ranges
  /// hold about equally many.
  std::map<double, std::string> names() const;

  std::vector<double> numbers;  ///< one for each text
  std::string before, after;
  /// The first text, such as 1.250, whose mark could as well be the other kind. It has been read with a
  /// decimal point.
  std::optional<std::size_t> doubtful;
};

}  // namespace acerlab::sim
