// Finds the notes and totals among the rows below a table's header.
#pragma once

#include <vector>

#include "assistant/tables/sheet.h"

namespace acerlab::assistant {

struct Footnotes {
  std::vector<int> lines;  ///< the line numbers of notes and totals, ascending
  int doubtful = 0;  ///< the line of a row that is kept as data although it is named like a summary, or 0
};

Footnotes find_footnotes(const std::vector<Sheet::Row>& rows, const ColumnChoices& choices);

}  // namespace acerlab::assistant
