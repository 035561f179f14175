#include "lab/settings/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/json.h"

namespace acerlab::lab {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string canonical(std::string_view name) {
  constexpr std::string_view kSpace = " \t\r\n";
  name.remove_prefix(std::min(name.find_first_not_of(kSpace), name.size()));
  std::string result(name.substr(0, name.find_last_not_of(kSpace) + 1));
  for (char& letter : result)
    letter = letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string nearest(std::string_view word, const std::vector<std::string>& names) {
  const std::string typed = canonical(word);
  std::string best;
  std::size_t least = typed.size() / 4 + 2;
  for (const std::string& name : names) {
    // A truncated name, such as "entropy" for "entropy-weight", counts as one edit.
    const bool cut_short = typed.size() > 3 && canonical(name).starts_with(typed + '-');
    const std::size_t distance = cut_short ? 1 : edit_distance(typed, canonical(name));
    if (distance < least) {
      least = distance;
      best = name;
    }
  }
  return best;
}

std::string alternatives(const std::vector<std::string>& names) {
  if (names.size() == 1) return names.front();
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string steps_text(double steps) { return std::isnan(steps) ? "" : fmt::format("{:.0f}", steps); }

std::string valid_utf8(const std::string& bytes) {
  return nlohmann::json::parse(json_text(nlohmann::json(bytes)));
}

std::string shell_word(std::string_view path) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("+-./_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(path, plain)) return std::string(path);
  std::string word = "'";
  for (const char letter : path) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + '\'';
}

}  // namespace acerlab::lab
