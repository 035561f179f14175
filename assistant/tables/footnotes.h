// The rows of a table that are not data.
#pragma once

#include <vector>

#include "assistant/tables/sheet.h"

namespace acerlab::assistant {

struct Footnotes {
  std::vector<int> lines;  ///< of notes and totals, in rising order
  int doubtful = 0;        ///< the line of a row that is taken for data, but is named like a total; or 0
};

/// Of the rows below the header.
Footnotes find_footnotes(const std::vector<Sheet::Row>& rows, const ColumnChoices& choices);

}  // namespace acerlab::assistant
