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

std::string name_of(System type) {
  if (is_interjection(type)) return type == System::kReprompt ? "reprompt" : "count";
  return system_act_names()[static_cast<int>(std::min(type, System::kOffer))];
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

Vocabulary::Vocabulary(const Domain& domain)
    : noun_(domain.noun), values_(domain.requestable.size()), spelling_(domain.spelling) {
  for (const auto& [slot, values] : domain.informable) {
    Lexicon& lexicon = values_[slots_.add(slot)];
    for (const std::string& value : values) lexicon.add(value);
    if (domain.counts_as.contains(slot)) counts_as_[slots_.number(slot)] = domain.counts_as.at(slot);
    if (domain.scales.contains(slot)) scales_[slots_.number(slot)] = domain.scales.at(slot);
  }
  for (const Lexicon& lexicon : values_) choices_.push_back(lexicon.size());
  for (std::size_t column = 0; column < domain.requestable.size(); ++column) {
    Lexicon& lexicon = values_[slots_.add(domain.requestable[column])];
    for (const auto& row : domain.rows) {
      if (!row[column].empty()) lexicon.add(row[column]);
    }
  }
  while (slots_.has(noun_slot_)) noun_slot_.insert(noun_slot_.begin(), '_');
}

std::vector<std::string> Vocabulary::choices(int slot) const {
  const auto first = values(slot).words().begin();
  return {first, first + choices_[slot]};
}

std::vector<int> Vocabulary::counts_as(Item cell) const {
  const Lexicon& lexicon = values(cell.slot);
  const auto groups = counts_as_.find(cell.slot);
  if (groups == counts_as_.end() || !groups->second.contains(lexicon.words()[cell.value]))
    return {cell.value};
  std::vector<int> found;
  for (const std::string& value : groups->second.at(lexicon.words()[cell.value]))
    found.push_back(lexicon.number(value));
  return found;
}

std::string Vocabulary::text(Item item) const {
  if (item.slot == kTypeSlot) return fmt::format("{}={:?}", noun_slot_, noun_);
  if (item.slot == kNotName)
    return fmt::format("name!={:?}", values(slots_.number(kNameSlot)).words()[item.value]);
  std::string slot = item.slot == kNoSlot ? "" : slots_.words()[item.slot];
  if (slot.find_first_of(",()=!<>\"'") != std::string::npos) slot = fmt::format("{:?}", slot);
  if (is_wish(item.value)) return slot + "=\"several values\"";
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
  return text(act, [this](Item item) { return text(item); });
}

std::string Vocabulary::text(const SystemAct& act, const std::function<std::string(Item)>& write) const {
  std::vector<std::string> items;
  std::ranges::transform(act.items, std::back_inserter(items), write);
  if (act.type == System::kNoMatch || act.type == System::kNoMore) items.insert(items.begin(), "name=none");
  return fmt::format("{}({})", name_of(act.type), fmt::join(items, ", "));
}

std::string Vocabulary::text(const Goal& goal) const {
  std::vector<std::string> requests;
  for (Bits left = goal.requests; left != 0;) requests.push_back(slots_.words()[pop_lowest(left)]);
  std::vector<std::string> wishes = texts(goal.constraints.begin(), goal.constraints.end());
  if (wishes.empty() && goal.accepted != kNone)
    wishes = {text(Item{slots_.number(kNameSlot), goal.accepted})};
  return fmt::format("{} with {}; wants {}", noun_, fmt::join(wishes, ", "), fmt::join(requests, ", "));
}

}  // namespace acerlab::sim
