// The user's overrides for how a CSV table is read. The reader guesses everything else.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// The reader's heuristics, which can be disabled. Saved runs store these as integers, so add new ones last.
enum class Heuristic {
  kFractions,       ///< ½ and 10² keep their values when text is normalised
  kSummaries,       ///< summary and note rows are recognised by their contents, not only by their first cell
  kMissingValues,   ///< cells such as "NA" or "?" are missing values
  kLabels,          ///< numbers such as postcodes and versions are read as text
  kAnyUnit,         ///< numbers may have any prefix or unit, and not only a few currency signs
  kRepeatedNames,   ///< a column can be the name column even if some of its cells repeat
  kExactGoals,      ///< a domain in PyDial's format only gets goals that match 2 or 3 rows, if it has any
  kLists,           ///< a cell may hold several values
  kNamesakes,       ///< rows that share a name are separate entities
  kExactNumbers,    ///< a column of many distinct numbers is searchable, and its cells keep exact values
  kPeople,          ///< tables default to the simulated users of sim/rules/people.h
  kIrregularCells,  ///< a few irregular cells, lists or units do not change how a column is classified
  kMoments,         ///< times and dates are ordered values
};

/// Columns are identified by their headers.
struct ColumnChoices {
  bool uses(Heuristic heuristic) const { return !disabled_heuristics.contains(heuristic); }

  std::optional<std::string> name;
  std::vector<std::string> search_slots;
  std::vector<std::string> labels;   ///< columns to read as text, even numbers and words like "NA"
  std::vector<std::string> numbers;  ///< columns to read as numbers, even if they look like labels
  std::vector<std::string> lists;    ///< columns whose cells hold several values
  std::vector<std::string> missing;  ///< extra words that mean a missing value
  std::vector<int> kept_lines, skipped_lines;
  std::optional<std::string> encoding;  ///< an iconv encoding name; the default is UTF-8
  std::set<Heuristic> disabled_heuristics;
};

}  // namespace acerlab::assistant
