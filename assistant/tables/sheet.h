// The cells of a CSV file, in whatever way it was saved.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

inline constexpr int kMostRows = 50'000;

/// All text but `spelt` is `folded`.
struct Sheet {
  struct Row {
    int line = 0;  ///< where it starts in the file, from 1
    std::vector<std::string> cells;
  };

  /// Throws an InputError that names the file, and the line unless that is 0.
  [[noreturn]] void refuse(int line, std::string_view cause) const;

  std::string path;
  char separator = ',';
  Row header;                ///< its names differ, but some may be blank
  std::vector<Row> rows;     ///< 1 to kMostRows, each as wide as the header
  std::vector<int> skipped;  ///< the lines of titles, notes and repeated headers
  std::vector<std::string> assumptions;
  std::map<int, std::vector<std::string>> spelt;  ///< by line, the cells as the file has them
};

/// Throws InputError for a file that is not in its encoding, or whose cells could be read in more than one
/// way.
Sheet read_sheet(const std::string& path, const ColumnChoices& choices = {});

}  // namespace acerlab::assistant
