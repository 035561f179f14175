#include "sim/model/vocabulary.h"

#include <fmt/format.h>

#include <algorithm>

namespace acerlab::sim {

const std::vector<std::string>& user_act_names() {
  static const std::vector<std::string> names{"hello",   "thankyou", "ack",     "bye",     "inform",
                                              "request", "reqalts",  "reqmore", "confirm", "affirm",
                                              "negate",  "deny",     "repeat",  "null"};
  return names;
}

const std::vector<std::string>& system_act_names() {
  static const std::vector<std::string> names{"hello",   "request", "confirm", "select",
                                              "reqmore", "bye",     "inform"};
  return names;
}

std::string some_of(const std::vector<std::string>& words) {
  constexpr std::ptrdiff_t kMost = 14;
  if (words.size() < 2) return words.empty() ? "nothing" : words.front();
  const auto last = words.begin() + std::min(kMost, std::ssize(words) - 1);
  return fmt::format("{} or {}", fmt::join(words.begin(), last, ", "),
                     last + 1 == words.end() ? *last : fmt::format("one of {} more", words.end() - last));
}

int Lexicon::add(const std::string& word) {
  const auto [entry, added] = numbers_.try_emplace(word, size());
  if (added) words_.push_back(word);
  return entry->second;
}

Vocabulary::Vocabulary(const Domain& domain) : noun_(domain.noun), values_(domain.requestable.size()) {
  for (const auto& [slot, values] : domain.informable) {
    Lexicon& lexicon = values_[slots_.add(slot)];
    for (const std::string& value : values) lexicon.add(value);
  }
  for (std::size_t column = 0; column < domain.requestable.size(); ++column) {
    Lexicon& lexicon = values_[slots_.add(domain.requestable[column])];
    for (const auto& row : domain.rows) {
      if (!row[column].empty()) lexicon.add(row[column]);
    }
  }
  while (slots_.has(noun_slot_)) noun_slot_.insert(0, "_");
}

std::string Vocabulary::text(Item item) const {
  if (item.slot == kTypeSlot) return fmt::format("{}={:?}", noun_slot_, noun_);
  if (item.slot == kNotName)
    return fmt::format("name!={:?}", values(slots_.number(kNameSlot)).words()[item.value]);
  std::string slot = item.slot == kNoSlot ? "" : slots_.words()[item.slot];
  if (slot.find_first_of(",()=!\"'") != std::string::npos) slot = fmt::format("{:?}", slot);
  switch (item.value) {
    case kNone: return slot;
    case kDontcare: return slot + "=\"dontcare\"";
    case kNotAvailable: return slot + "=\"not available\"";
    default: return fmt::format("{}={:?}", slot, values(item.slot).words()[item.value]);
  }
}

std::vector<std::string> Vocabulary::texts(const Item* first, const Item* last) const {
  std::vector<std::string> result;
  for (; first != last; ++first) result.push_back(text(*first));
  return result;
}

std::string Vocabulary::text(const UserAct& act) const {
  return fmt::format("{}({})", user_act_names()[static_cast<int>(act.type)],
                     fmt::join(texts(act.items.begin(), act.items.end()), ", "));
}

std::string Vocabulary::text(const SystemAct& act) const {
  std::vector<std::string> items = texts(act.items.begin(), act.items.end());
  if (act.type == System::kNoMatch || act.type == System::kNoMore) items.insert(items.begin(), "name=none");
  return fmt::format("{}({})", system_act_names()[static_cast<int>(std::min(act.type, System::kOffer))],
                     fmt::join(items, ", "));
}

std::string Vocabulary::text(const Goal& goal) const {
  std::vector<std::string> requests;
  for (Bits left = goal.requests; left != 0;) requests.push_back(slots_.words()[pop_lowest(left)]);
  return fmt::format("{} with {}; wants {}", noun_,
                     fmt::join(texts(goal.constraints.begin(), goal.constraints.end()), ", "),
                     fmt::join(requests, ", "));
}

}  // namespace acerlab::sim
