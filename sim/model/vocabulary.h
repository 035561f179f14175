// The numbers that the rules use for a domain's slots and values, and the way back to text.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/domains/domain.h"
#include "sim/rules/goal.h"

namespace acerlab::sim {

/// The names of the user's act types, by their number.
const std::vector<std::string>& user_act_names();
/// Those of the system's. All three kinds of inform go by the name of the first.
const std::vector<std::string>& system_act_names();

/// A hint such as "east, west or north", which of many words gives the first few.
std::string some_of(const std::vector<std::string>& words);

/// Words, numbered in the order in which they were first added.
class Lexicon {
 public:
  int add(const std::string& word);
  bool has(const std::string& word) const { return numbers_.contains(word); }
  /// Throws std::out_of_range for a word that was never added.
  int number(const std::string& word) const { return numbers_.at(word); }
  const std::vector<std::string>& words() const { return words_; }
  int size() const { return static_cast<int>(words_.size()); }

 private:
  std::vector<std::string> words_;
  std::unordered_map<std::string, int> numbers_;
};

class Vocabulary {
 public:
  explicit Vocabulary(const Domain& domain);

  const std::string& noun() const { return noun_; }
  /// What acts write before the noun: "type", or "_type" if the domain has a slot of that name.
  const std::string& noun_slot() const { return noun_slot_; }
  /// The informable slots in the order of the belief, then the others.
  const Lexicon& slots() const { return slots_; }
  /// The ontology's values, and then any other cells of its column.
  const Lexicon& values(int slot) const { return values_[slot]; }
  /// The ontology's values alone.
  std::vector<std::string> choices(int slot) const;
  /// The values that a cell counts as, as in Domain::counts_as; or else itself.
  std::vector<int> counts_as(Item cell) const;
  /// Null unless it is a search slot of numbers.
  const Scale* scale(int slot) const { return scales_.contains(slot) ? &scales_.at(slot) : nullptr; }
  /// Null unless the domain is a table.
  const Spelling* spelling() const { return spelling_.get(); }

  /// Such as `inform(food="thai", area="dontcare")`. Only its Conversation knows what a wish holds.
  std::string text(const UserAct& act) const;
  std::string text(const SystemAct& act) const;
  /// With what `write` makes of each item.
  std::string text(const SystemAct& act, const std::function<std::string(Item)>& write) const;
  std::string text(const Goal& goal) const;
  std::string text(Item item) const;

 private:
  std::vector<std::string> texts(const Item* first, const Item* last) const;

  std::string noun_, noun_slot_ = "type";
  Lexicon slots_;
  std::vector<Lexicon> values_;
  std::vector<int> choices_;  // how many, for each slot
  std::map<int, CountsAs> counts_as_;
  std::map<int, Scale> scales_;
  std::shared_ptr<const Spelling> spelling_;
};

}  // namespace acerlab::sim
