// What stands for a missing value in a table. All text is `folded`.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// An empty cell, and words that mean nothing else, such as "n/a".
bool is_missing(std::string_view cell);
/// Words that usually mean it, such as "na" and "?".
bool looks_missing(std::string_view cell);
/// Whether such a word is a code like the `others` of its column, as "na" is among "eu" and "sa".
bool is_code_among(std::string_view word, const std::set<std::string_view>& others);

}  // namespace acerlab::assistant
