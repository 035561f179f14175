// The built-in domain.
#pragma once

#include <string_view>

#include "sim/domains/domain.h"

namespace acerlab::sim {

inline constexpr std::string_view kRestaurants = "restaurants";

/// 110 invented venues in an invented town, with the benchmark's sizes: 3 search slots, 8 payload slots and
/// 268 belief cells.
Domain restaurants();

}  // namespace acerlab::sim
