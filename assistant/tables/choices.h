// What a user can decide about how a table is read. The reader guesses the rest.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// The steps of the reader that can be turned off. Stored runs hold their numbers, so a new one goes last.
enum class Heuristic {
  kFractions,      ///< ½ and 10² keep their values when text is normalised
  kSummaries,      ///< a row is a summary or a note by its numbers and words too, and not only by its title
  kMissingValues,  ///< cells such as "NA" or "-" are missing values
  kLabels,         ///< numbers such as postcodes and versions are labels
  kAnyUnit,        ///< numbers may have any prefix or unit, and not only a few currency signs
  kRepeatedNames,  ///< a column can name the rows although a few of its cells repeat
  kExactGoals,     ///< a PyDial domain keeps the benchmark's goals, however few they are
  kLists,          ///< a cell may hold several values
  kNamesakes,      ///< rows that share a name are separate entities
  kExactNumbers,   ///< a column of many numbers is searched, and its cells keep their values
  kPeople,         ///< tables meet the simulated people, and not PyDial's users
  kOddCells,       ///< a few odd cells do not change a column's role, and lists and numbers may be written
                   ///< unevenly
};

/// Columns are named by their headers.
struct ColumnChoices {
  bool uses(Heuristic heuristic) const { return !disabled_heuristics.contains(heuristic); }

  std::optional<std::string> name;
  std::vector<std::string> search_slots;
  std::vector<std::string> labels;   ///< columns of text, even if it looks like numbers or gaps
  std::vector<std::string> numbers;  ///< columns of numbers, even if they look like labels
  std::vector<std::string> lists;    ///< columns whose cells hold several values
  std::vector<std::string> missing;  ///< more words for a missing value
  std::vector<int> kept_lines, skipped_lines;
  std::optional<std::string> encoding;  ///< a name that iconv knows; UTF-8 if there is none
  std::set<Heuristic> disabled_heuristics;
};

}  // namespace acerlab::assistant
