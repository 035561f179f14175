#include "sim/language/sentences.h"

#include <fmt/format.h>

#include <vector>

namespace acerlab::sim {
namespace {

using Words = std::vector<std::string>;

/// A question lists the values of a slot that has no more than this.
constexpr int kMostChoices = 6;

std::string listed(const Words& words, std::string_view last_joint) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} {} {}", fmt::join(words.begin(), words.end() - 1, ", "), last_joint, words.back());
}

class Wording {
 public:
  Wording(const Model& model, const SystemAct& act)
      : vocabulary_(model.vocabulary()), name_(model.tables().name), act_(act) {}

  std::string sentence(int known) const {
    switch (act_.type) {
      case System::kHello:
        return fmt::format("Hello. What kind of {} are you looking for?", vocabulary_.noun());
      case System::kRequest: return request(act_.items[0]);
      case System::kConfirm: return fmt::format("You want {}, is that right?", phrase(act_.items[0]));
      case System::kSelect:
        return fmt::format("Do you want {} or {}?", phrase(act_.items[0]), phrase(act_.items[1]));
      case System::kReqmore: return "Can I help with anything else?";
      case System::kBye: return "Goodbye.";
      case System::kOffer: return offer(known);
      case System::kNoMatch: return fmt::format("Sorry, I have no {}{}.", vocabulary_.noun(), constraints());
      case System::kNoMore: return no_more();
    }
    return "";
  }

 private:
  const std::string& slot(Item item) const { return vocabulary_.slots().words()[item.slot]; }
  const std::string& venue(int number) const { return vocabulary_.values(name_).words()[number]; }
  std::string phrase(Item item) const {
    if (item.value == kDontcare) return "any " + slot(item);
    if (item.value == kNotAvailable) return fmt::format("no {} listed", slot(item));
    return fmt::format("{} {}", slot(item), vocabulary_.values(item.slot).words()[item.value]);
  }

  std::string request(Item item) const {
    const Lexicon& values = vocabulary_.values(item.slot);
    return fmt::format("What would you like for {}{}?", slot(item),
                       values.size() <= kMostChoices ? ": " + listed(values.words(), "or") : "");
  }

  std::string offer(int known) const {
    const int offered = act_.value_of(name_);
    Words facts;
    for (const Item item : act_.items) {
      if (item.slot != name_) facts.push_back(phrase(item));
    }
    if (facts.empty()) return fmt::format("How about {}?", venue(offered));
    if (offered == known) return fmt::format("As for {}, it has {}.", venue(offered), listed(facts, "and"));
    return fmt::format("How about {}? It has {}.", venue(offered), listed(facts, "and"));
  }

  std::string constraints() const {
    Words wishes;
    for (const Item item : act_.items) {
      if (item.slot >= 0 && item.value != kDontcare) wishes.push_back(phrase(item));
    }
    return wishes.empty() ? "" : " with " + listed(wishes, "and");
  }

  std::string no_more() const {
    Words venues;
    for (const Item item : act_.items) {
      if (item.slot == kNotName) venues.push_back(venue(item.value));
    }
    return fmt::format("Besides {}, I have no {}{}.", listed(venues, "and"), vocabulary_.noun(),
                       constraints());
  }

  const Vocabulary& vocabulary_;
  int name_;
  const SystemAct& act_;
};

}  // namespace

std::string sentence(const Model& model, const SystemAct& act, int known) {
  return Wording(model, act).sentence(known);
}

}  // namespace acerlab::sim
