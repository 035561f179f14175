// Recognises missing values in a table. All text must be normalised by `folded` (sim/domains/text.h).
#pragma once

#include <set>
#include <string_view>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// Returns true for an empty cell, and for text that can only mean a missing value, such as "n/a".
bool is_missing(std::string_view cell);
/// Returns true for text that usually, but not always, means a missing value, such as "na" and "?".
bool looks_missing(std::string_view cell);
/// Returns whether `word` is a real code like the `others` in its column, as "na" is among "eu" and "sa".
bool is_code_among(std::string_view word, const std::set<std::string_view>& others);

}  // namespace acerlab::assistant
