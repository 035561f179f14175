// Table cells that hold lists, such as "wifi, parking". Text is normalised by `folded` (sim/domains/text.h).
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// Splits a cell at commas, semicolons and bars, but not at a thousands separator as in 1,200.
std::vector<std::string> items_of(std::string_view cell);
std::set<std::string> items_of(const std::set<std::string_view>& cells);

/// Normalises the raw cell `spelt` and joins its items with commas. Line breaks also separate items, as does
/// a non-empty `separator`. Removes the brackets and quotes of a list such as ['wifi', 'pool'].
std::string with_commas(std::string_view spelt, std::string_view separator);
bool is_bracketed_list(std::string_view cell);

/// Returns whether some item appears at different positions, or in cells with different numbers of items.
/// That tells lists from fixed patterns such as "portland, oregon".
bool look_like_lists(const std::set<std::string_view>& cells);

}  // namespace acerlab::assistant
