#include "assistant/tables/missing.h"

#include <algorithm>

#include "sim/domains/text.h"

namespace acerlab::assistant {

bool is_missing(std::string_view cell) {
  return is_among(cell, {"", "n/a", "not available", "null", "-", "#n/a", "#div/0!", "#name?", "#null!",
                         "#num!", "#ref!", "#value!"});
}

// These spellings come from R, pandas, SAS, MySQL, newer spreadsheets and hand-written tables.
bool looks_missing(std::string_view cell) {
  return is_among(cell, {"na", "nan", "?", "??", "???", "n.a.", "n.a", "<na>", "#na", "-nan", ".", "--",
                         "---", "\\n", "#spill!", "#calc!"});
}

bool is_code_among(std::string_view word, const std::set<std::string_view>& others) {
  const auto is_region = [](std::string_view other) {
    return is_among(other, {"eu", "emea", "apac", "latam"});
  };
  if (word == "na" && std::ranges::any_of(others, is_region)) return true;
  if (word.size() > 2 || (others.size() == 2 && others.contains("no"))) return false;
  const auto kind = [](char letter) {
    return letter >= 'a' && letter <= 'z' ? 'a' : letter >= '0' && letter <= '9' ? '0' : '?';
  };
  const auto alike = std::ranges::count_if(
      others, [&](std::string_view other) { return std::ranges::equal(word, other, {}, kind, kind); });
  return alike >= 2 && 2 * alike >= std::ssize(others);
}

}  // namespace acerlab::assistant
