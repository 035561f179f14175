// Common units of measure. All text is `folded`.
#pragma once

#include <optional>
#include <string_view>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// Such as "km" or "gb".
bool is_unit(std::string_view word);
/// How many of the unit `to` make one `from`. Nothing unless both are units of the same quantity.
std::optional<double> conversion(std::string_view from, std::string_view to);

/// Whether a header, such as "monthly rent", speaks of money.
bool heads_money(std::string_view header);

}  // namespace acerlab::assistant
