// The built-in dialogue domain. docs/glossary.md defines slot, payload and belief.
#pragma once

#include <string_view>

#include "sim/domains/domain.h"

namespace acerlab::sim {

inline constexpr std::string_view kRestaurants = "restaurants";

/// Returns 110 invented restaurants, with the sizes of PyDial's benchmark: 3 search slots, 8 payload slots
/// and a belief of 268 numbers.
Domain restaurants();

}  // namespace acerlab::sim
