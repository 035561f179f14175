#include "assistant/tables/lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "assistant/tables/missing.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {

std::vector<std::string> items_of(std::string_view cell) {
  const auto is_digit = [cell](std::size_t at) {
    return at < cell.size() && cell[at] >= '0' && cell[at] <= '9';
  };
  const auto marks_thousands = [&](std::size_t at) {
    return cell[at] == ',' && is_digit(at - 1) && is_digit(at + 1) && is_digit(at + 2) && is_digit(at + 3);
  };
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; start < cell.size(); start = ++end) {
    while ((end = std::min(cell.find_first_of(",;|", end), cell.size())) < cell.size() &&
           marks_thousands(end))
      ++end;
    std::string_view item = cell.substr(start, end - start);
    if (item.starts_with(' ')) item.remove_prefix(1);
    if (item.ends_with(' ')) item.remove_suffix(1);
    if (!items.empty() && item.starts_with("and ")) item.remove_prefix(item.find(' ') + 1);
    if (!is_missing(item)) items.emplace_back(item);
  }
  if (items.empty()) items.emplace_back(cell);
  return items;
}

std::set<std::string> items_of(const std::set<std::string_view>& cells) {
  std::set<std::string> all;
  for (const std::string_view cell : cells) {
    for (std::string& item : items_of(cell)) all.insert(std::move(item));
  }
  return all;
}

bool is_bracketed_list(std::string_view cell) {
  return (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('{') && cell.ends_with('}'));
}

std::string with_commas(std::string_view spelt, std::string_view separator) {
  std::string text(spelt);
  for (const std::string_view mark : {std::string_view("\n"), std::string_view("\r"), separator}) {
    for (std::size_t at = 0; !mark.empty() && (at = text.find(mark, at)) != std::string::npos;)
      text.replace(at, mark.size(), ";");
  }
  text = folded(text).value_or("");
  const bool is_bracketed = is_bracketed_list(text);
  std::vector<std::string> items = items_of(is_bracketed ? text.substr(1, text.size() - 2) : text);
  for (std::string& item : items) {
    if (is_bracketed && item.size() > 1 && item.front() == item.back() &&
        is_among(item.substr(0, 1), {"'", "\""}))
      item = item.substr(1, item.size() - 2);
    if (item.starts_with("- ") || item.starts_with("* ")) item.erase(0, 2);
  }
  std::erase_if(items, is_missing);
  return fmt::to_string(fmt::join(items, ", "));
}

bool look_like_lists(const std::set<std::string_view>& cells) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> places;  // first position, and list length
  for (const std::string_view cell : cells) {
    const std::vector<std::string> items = items_of(cell);
    for (std::size_t at = 0; at < items.size(); ++at) {
      const std::pair place{at, items.size()};
      if (places.try_emplace(items[at], place).first->second != place) return true;
    }
  }
  return false;
}

}  // namespace acerlab::assistant
