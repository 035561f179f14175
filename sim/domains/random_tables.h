// Random tables of nonsense words, for training a dialogue policy that generalises to any table.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/domains/domain.h"

namespace acerlab::sim {

inline constexpr std::string_view kRandomTables = "random";

/// Returns a table of 40 to 400 rows, 2 to 12 search columns and 2 to 10 others. Three search columns in four
/// have 2 to 8 values and the rest up to 96, with Zipf frequencies. Columns are correlated through 3 to 30
/// hidden clusters of rows, and some have missing values. If `with_people` is set, tables 6 to 11 of every 12
/// use the users of sim/rules/people.h, and have duplicate names and list-valued cells.
Domain random_table(std::uint64_t seed, int number, bool with_people = true);

}  // namespace acerlab::sim
