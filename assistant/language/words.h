// From plain words to a user's act, by looking them up among a domain's values and slot names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "assistant/language/frame.h"
#include "assistant/language/mention.h"
#include "assistant/language/phrasebook.h"

namespace acerlab::assistant {

/// Letter case, accents and punctuation do not count, and scripts without spaces are matched letter by
/// letter. The longest phrase wins. The few words that are not the domain's, such as "yes" and "bye", are
/// English.
class WordMatcher {
 public:
  /// The model must outlive this. An InputError if a synonym stands for words that are not known.
  explicit WordMatcher(const Model& model, const Phrasebook& phrasebook = {});

  /// What `words` say in reply to `question`, or nothing if none of them is known. The phrases that it passes
  /// over are added to `ignored`. An InputError if the words are not UTF-8, or could mean several things.
  std::optional<Frame> read(std::string_view words, const SystemAct& question,
                            std::vector<std::string>& ignored) const;

 private:
  Meanings& entry(std::string_view phrase);
  void add_slot(int slot);
  void add_unit(int slot);
  void add_synonyms(const Phrasebook& phrasebook);
  /// Those of a phrase, or else of the search value or slot whose English plural it is; or null.
  const Meanings* find(const std::string& key) const;
  /// The only slot with a word that `word` resembles, as "price" does "pricerange"; or kNoSlot.
  int slot_like(const std::string& word) const;
  /// `typed` is optional: the same text before it was folded.
  std::vector<Mention> mentions(const std::string& text, std::string_view typed = {}) const;
  /// The only one of the venues that `question` lists whose name has all the words of `text`, or kNone.
  int chosen_namesake(const std::string& text, const SystemAct& question) const;

  const Model& model_;
  std::unordered_map<std::string, Meanings> phrases_;
  std::unordered_map<std::string, std::vector<Mention>> synonyms_;
  std::size_t most_words_ = 1;
};

}  // namespace acerlab::assistant
