// Maps a domain's slots and values to integers, and dialogue acts back to text. See docs/glossary.md.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/domains/domain.h"
#include "sim/rules/goal.h"

namespace acerlab::sim {

/// Returns the names of the user's act types, indexed by the enum User.
const std::vector<std::string>& user_act_names();
/// Returns the names of the system's act types up to kOffer. kNoMatch and kNoMore share its name, "inform".
const std::vector<std::string>& system_act_names();
std::string name_of(System type);

/// Formats words for an error message, such as "east, west or north". A long list is truncated.
std::string some_of(const std::vector<std::string>& words);

/// A set of words, numbered in insertion order.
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
  /// Returns the key in `type=restaurant`: "type", or "_type" if the domain has a slot of that name.
  const std::string& noun_slot() const { return noun_slot_; }
  /// Returns all slots. Those whose values users can state come first, in the order of Domain::informable.
  const Lexicon& slots() const { return slots_; }
  /// Returns the values that users can state for `slot`, followed by any other text in its column.
  const Lexicon& values(int slot) const { return values_[slot]; }
  /// Returns only the values that users can state for `slot`.
  std::vector<std::string> choices(int slot) const;
  /// Returns the values that a table cell matches (Domain::counts_as), which by default is just itself.
  std::vector<int> counts_as(Item cell) const;
  /// Returns null unless `slot` is a numeric search slot.
  const Scale* scale(int slot) const { return scales_.contains(slot) ? &scales_.at(slot) : nullptr; }
  /// Returns null unless the domain was read from a CSV file.
  const Spelling* spelling() const { return spelling_.get(); }

  /// Formats an act, such as `inform(food="thai")`. A set of values (a wish) prints as "several values".
  std::string text(const UserAct& act) const;
  std::string text(const SystemAct& act) const;
  /// Uses `write` to format each item.
  std::string text(const SystemAct& act, const std::function<std::string(Item)>& write) const;
  std::string text(const Goal& goal) const;
  std::string text(Item item) const;

 private:
  std::vector<std::string> texts(const Item* first, const Item* last) const;

  std::string noun_, noun_slot_ = "type";
  Lexicon slots_;
  std::vector<Lexicon> values_;
  std::vector<int> choices_;  // per slot, the number of values that users can state
  std::map<int, CountsAs> counts_as_;
  std::map<int, Scale> scales_;
  std::shared_ptr<const Spelling> spelling_;
};

}  // namespace acerlab::sim
