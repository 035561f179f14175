// Reads the cells of a CSV file, detecting its separator and its header row.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

inline constexpr int kMostRows = 50'000;

/// All text except `spelt` is normalised by `folded` (sim/domains/text.h).
struct Sheet {
  struct Row {
    int line = 0;  ///< the 1-based line of the file on which the row starts
    std::vector<std::string> cells;
  };

  /// Throws an InputError that names the file, and the line unless that is 0.
  [[noreturn]] void refuse(int line, std::string_view cause) const;

  std::string path;
  char separator = ',';
  Row header;                ///< the column names, which are distinct except for blank ones
  std::vector<Row> rows;     ///< 1 to kMostRows rows, each as wide as the header
  std::vector<int> skipped;  ///< the lines of titles, notes and repeated headers
  std::vector<std::string> assumptions;
  std::map<int, std::vector<std::string>> spelt;  ///< the raw text of the cells, keyed by line number
};

/// Throws InputError if the file is not in the expected encoding, or if its layout is ambiguous.
Sheet read_sheet(const std::string& path, const ColumnChoices& choices);

}  // namespace acerlab::assistant
