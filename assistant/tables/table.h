// A table is a domain: each row is an entity, and each column has a role. docs/domains.md is the manual.
#pragma once

#include <string>
#include <vector>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

inline constexpr int kMostTableSlots = 60;  ///< besides the name
inline constexpr int kMostSearchValues = 2000;

enum class Role { kName, kSearch, kAsked, kDropped };

struct ColumnRole {
  std::string header;
  Role role = Role::kAsked;
  std::string reason;
};

/// A domain, and how it was made out from the file.
struct Table {
  Domain domain;
  std::vector<ColumnRole> columns;
  char separator = ',';
  int header_line = 0;
  std::vector<int> skipped_lines;  ///< titles, notes and repeated headers
};

/// Whether a path ends in .csv, .tsv or .txt, in any case.
bool is_table(const std::string& path);

/// Whether it ends as a spreadsheet program's own files do, such as .xlsx.
bool is_workbook(const std::string& path);

/// Throws InputError for a file that is ambiguous or past a limit, and for choices that do not fit it.
Table read_table(const std::string& path, const ColumnChoices& choices = {});

}  // namespace acerlab::assistant
