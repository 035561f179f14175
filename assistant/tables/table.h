// Turns a CSV table into a dialogue domain: rows are entities, and each column gets a role (docs/domains.md).
#pragma once

#include <string>
#include <vector>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

inline constexpr int kMostTableSlots = 60;  ///< the maximum number of columns kept, besides the name
inline constexpr int kMostSearchValues = 2000;

enum class Role { kName, kSearch, kAsked, kDropped };

struct ColumnRole {
  std::string header;
  Role role = Role::kAsked;
  std::string reason;
};

/// A domain, and the decisions that the reader made about its file.
struct Table {
  Domain domain;
  std::vector<ColumnRole> columns;
  char separator = ',';
  int header_line = 0;
  std::vector<int> skipped_lines;  ///< titles, notes and repeated headers
};

/// Returns whether `path` ends in .csv, .tsv or .txt, ignoring case.
bool is_table(const std::string& path);

/// Returns whether `path` has a spreadsheet program's extension, such as .xlsx.
bool is_workbook(const std::string& path);

/// Throws InputError if the file is ambiguous or exceeds a limit, or if `choices` do not fit it.
Table read_table(const std::string& path, const ColumnChoices& choices = {});

}  // namespace acerlab::assistant
