// Common units of measure, such as "km" or "gb". Text must be normalised by `folded` (sim/domains/text.h).
#pragma once

#include <optional>
#include <string_view>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

bool is_unit(std::string_view word);
/// Returns the factor that converts `from` to `to`, or nullopt unless both are units of the same quantity.
std::optional<double> conversion(std::string_view from, std::string_view to);

/// Returns whether a column header, such as "monthly rent", refers to money.
bool is_money_header(std::string_view header);

}  // namespace acerlab::assistant
