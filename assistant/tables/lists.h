// Cells that hold several values, such as "wifi, parking". All text is `folded`.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

/// What stands between commas, semicolons and bars. The comma of 1,200 is none of them.
std::vector<std::string> items_of(std::string_view cell);
std::set<std::string> items_of(const std::set<std::string_view>& cells);

/// A cell, as the file spells it, folded and with commas between its items. Line breaks part them too, and so
/// does `separator` unless it is empty. The brackets and quotes of a list such as ['wifi', 'pool'] go.
std::string with_commas(std::string_view spelt, std::string_view separator);
/// Whether a folded cell is such a list.
bool is_bracketed_list(std::string_view cell);

/// Whether items recur from cell to cell, and not each in a place of its own, as those of "portland, oregon"
/// do.
bool look_like_lists(const std::set<std::string_view>& cells);

}  // namespace acerlab::assistant
