// Cells that hold several values, such as "wifi, parking". All text is `folded`.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::sim {

/// What stands between commas, semicolons and bars. The comma of 1,200 is none of them.
std::vector<std::string> items_of(std::string_view cell);
std::set<std::string> items_of(const std::set<std::string_view>& cells);

/// Whether items recur from cell to cell, and not each in a place of its own, as those of "portland, oregon"
/// do.
bool look_like_lists(const std::set<std::string_view>& cells);

}  // namespace acerlab::sim
