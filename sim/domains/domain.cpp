#include "sim/domains/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "engine/error.h"
#include "sim/rules/tables.h"

namespace acerlab::sim {
namespace {

using WordSet = std::set<std::string_view>;

template <class... Args>
[[noreturn]] void refuse(const Domain& domain, fmt::format_string<Args...> cause, Args&&... args) {
  throw InputError("domain {:?}: {}", domain.name, fmt::format(cause, std::forward<Args>(args)...));
}

WordSet distinct(const Domain& domain, const std::vector<std::string>& list, std::string_view what) {
  if (list.empty()) refuse(domain, "there are no {}; list at least one", what);
  WordSet words;
  for (const std::string& word : list) {
    if (word.empty()) refuse(domain, "one of the {} is blank; remove it", what);
    if (!words.insert(word).second) refuse(domain, "{:?} is among the {} twice; remove one", word, what);
  }
  return words;
}

void validate_values(const Domain& domain, const Informable& informable) {
  const auto& [slot, values] = informable;
  const auto column = std::ranges::find(domain.requestable, slot) - domain.requestable.begin();
  if (column == std::ssize(domain.requestable))
    refuse(domain, "slot {:?} is informable but not requestable; add it to the requestable slots ({})", slot,
           fmt::join(domain.requestable, ", "));
  const WordSet known = distinct(domain, values, fmt::format("values of {:?}", slot));
  if (values.size() + domain.rows.size() > kFirstWish)
    refuse(domain, "slot {:?} has over {} values and cells; use fewer", slot, kFirstWish);
  if (known.contains("dontcare"))
    refuse(domain, "slot {:?} lists \"dontcare\", which is implied; remove it", slot);

  const CountsAs none;
  const CountsAs& groups = domain.counts_as.contains(slot) ? domain.counts_as.at(slot) : none;
  if (slot != kNameSlot && !groups.empty() && values.size() > kMostRowSets)
    refuse(domain, "slot {:?} has lists of over {} values in all; use fewer", slot, kMostRowSets);
  for (const auto& [cell, parts] : groups) {
    if (parts.empty() ||
        !std::ranges::all_of(parts, [&](const std::string& part) { return known.contains(part); }))
      refuse(domain, "{:?} must count as values of {:?}; add them to that slot's", cell, slot);
  }

  for (std::size_t row = 0; row < domain.rows.size(); ++row) {
    const std::string& value = domain.rows[row][column];
    if (value.empty() && slot == kNameSlot) refuse(domain, "row {} has no name; give it one", row + 1);
    if (!value.empty() && !known.contains(value) && (slot == kNameSlot || !groups.contains(value)))
      refuse(domain,
             "row {} has {} {:?}, which is not among that slot's values; add it there, or correct the row",
             row + 1, slot, value);
  }
}

}  // namespace

void validate(const Domain& domain) {
  distinct(domain, domain.requestable, "requestable slots");
  if (domain.requestable.size() > kMaxSlots)
    refuse(domain, "it has {} slots; keep at most {}", domain.requestable.size(), kMaxSlots);
  if (domain.rows.empty()) refuse(domain, "its table is empty; add a row for each entity");
  if (domain.rows.size() > kMaxValues) refuse(domain, "it has over {} rows; use fewer", kMaxValues);
  for (std::size_t row = 0; row < domain.rows.size(); ++row) {
    if (domain.rows[row].size() == domain.requestable.size()) continue;
    refuse(domain, "row {} has {} values; give one for each of the {} slots", row + 1,
           domain.rows[row].size(), domain.requestable.size());
  }

  std::vector<std::string> slots;
  for (const Informable& informable : domain.informable) {
    validate_values(domain, informable);
    slots.push_back(informable.slot);
  }
  const WordSet informable = distinct(domain, slots, "informable slots");
  if (!informable.contains(kNameSlot)) refuse(domain, "no informable slot is called \"name\"; add one");
  for (const std::string_view slot : distinct(domain, domain.search_slots, "search slots")) {
    if (slot == kNameSlot) refuse(domain, "\"name\" cannot be a search slot; remove it from them");
    if (informable.contains(slot)) continue;
    refuse(domain, "search slot {:?} has no values; add it to the informable slots ({})", slot,
           fmt::join(slots, ", "));
  }
}

}  // namespace acerlab::sim
