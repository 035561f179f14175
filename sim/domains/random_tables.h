// Tables of nonsense words, on which a policy learns what all tables have in common.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/domains/domain.h"

namespace acerlab::sim {

inline constexpr std::string_view kRandomTables = "random";

/// It has 40 to 400 rows, 2 to 12 search columns and 2 to 10 others. Three search columns in four have 2 to 8
/// values and the rest up to 96, with Zipf's frequencies. Values go together, since a row mostly takes those
/// of one of 3 to 30 hidden clusters. Some columns have gaps. If `with_people` is set, the tables 6 to 11 of
/// every 12 are for people, and have namesakes and lists.
Domain random_table(std::uint64_t seed, int number, bool with_people = true);

}  // namespace acerlab::sim
