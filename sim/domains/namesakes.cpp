#include "sim/domains/namesakes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

namespace acerlab::sim {
namespace {

using Words = std::vector<std::string>;

std::size_t distinct(const Words& words) {
  return std::set<std::string_view>(words.begin(), words.end()).size();
}

/// Describes a cell. A number, a "yes" or a from/to value means little alone, so it gets its column's name.
std::string detail(const std::string& slot, const std::string& cell) {
  constexpr std::size_t kLongest = 40;
  if (cell.empty()) return "no " + slot;
  if (cell.size() > kLongest) return "";
  const auto letters = std::ranges::count_if(cell, [](unsigned char byte) { return byte >= 'a'; });
  return letters > 3 && slot != "from" && slot != "to" ? cell : slot + ' ' + cell;
}

/// Returns the suffix for each row's name: up to `most` cells, chosen greedily from the columns `slots` to
/// tell the rows apart. Shorter text wins a tie.
Words details_of(const Domain& domain, const std::vector<std::size_t>& rows, const Words& slots, int most) {
  Words details(rows.size());
  for (int round = 0; round < most; ++round) {
    Words best = details;
    std::pair merit{distinct(details), std::ptrdiff_t{0}};
    for (const std::string& slot : slots) {
      const auto column = std::ranges::find(domain.requestable, slot) - domain.requestable.begin();
      Words longer = details;
      std::ptrdiff_t letters = 0;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::string more = detail(slot, domain.rows[rows[i]][column]);
        longer[i] += (longer[i].empty() || more.empty() ? "" : ", ") + more;
        letters += std::ssize(more);
      }
      if (const std::pair own{distinct(longer), -letters}; own > merit) {
        merit = own;
        best = longer;
      }
    }
    details = best;
  }
  return details;
}

/// Tries search columns without lists or ranges first, since users know a row by those rather than its phone.
Words details_of(const Domain& domain, const std::vector<std::size_t>& rows) {
  Words plain = domain.search_slots;
  std::erase_if(plain, [&](const std::string& slot) { return domain.counts_as.contains(slot); });
  const Words details = details_of(domain, rows, plain, 3);
  return distinct(details) == rows.size() ? details : details_of(domain, rows, domain.requestable, 2);
}

}  // namespace

bool tell_namesakes_apart(Domain& domain) {
  const auto column = std::ranges::find(domain.requestable, kNameSlot) - domain.requestable.begin();
  Words& names = std::ranges::find(domain.informable, kNameSlot, &Informable::slot)->values;
  std::map<std::string, std::vector<std::size_t>> rows_named;
  for (std::size_t row = 0; row < domain.rows.size(); ++row)
    rows_named[domain.rows[row][column]].push_back(row);

  std::unordered_set<std::string> taken(names.begin(), names.end());
  for (const auto& [name, rows] : rows_named) {
    if (rows.size() == 1) continue;
    const Words details = details_of(domain, rows);
    std::map<std::string, int> uses, numbers;
    for (const std::string& text : details) ++uses[text];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string& text = details[i];
      std::string own = fmt::format("{} ({})", name, text);
      const auto numbered = [&] {
        return fmt::format("{} ({}{}#{})", name, text, text.empty() ? "" : ", ", ++numbers[text]);
      };
      if (text.empty() || uses[text] > 1) own = numbered();
      while (!taken.insert(own).second) own = numbered();
      domain.counts_as[kNameSlot][own] = {name};
      names.push_back(domain.rows[rows[i]][column] = own);
    }
  }
  return rows_named.size() < domain.rows.size();
}

}  // namespace acerlab::sim
