// Parses plain words into a frame (frame.h) by looking them up among a table's values and slots (columns).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "assistant/language/frame.h"
#include "assistant/language/mention.h"
#include "assistant/language/phrasebook.h"
#include "assistant/language/tokens.h"

namespace acerlab::assistant {

/// Matching ignores case, accents and punctuation, and prefers the longest phrase. Scripts without spaces are
/// matched letter by letter. The few words that do not come from the table, such as "yes", are English.
class WordMatcher {
 public:
  /// The model must outlive this. Throws InputError if a synonym stands for unknown words.
  explicit WordMatcher(const Model& model, const Phrasebook& phrasebook = {});

  /// Parses `words` as a reply to `question`, and appends skipped phrases to `ignored`. Returns nullopt if no
  /// word is known. Throws InputError if the words are not UTF-8, or are ambiguous.
  std::optional<Frame> read(std::string_view words, const SystemAct& question,
                            std::vector<std::string>& ignored) const;

 private:
  Meanings& entry(std::string_view phrase);
  void add_slot(int slot);
  void add_unit(int slot);
  void add_synonyms(const Phrasebook& phrasebook);
  /// Returns the meanings of a phrase, or else of its English singular or plural, or else null.
  const Meanings* find(const std::string& key) const;
  /// Returns the one slot whose name `word` resembles, as "price" resembles "pricerange", or else kNoSlot.
  int slot_like(const std::string& word) const;
  /// Returns the number of tokens in the longest known phrase that starts `rest`, or else 1.
  std::size_t phrase_length(std::span<const Token> rest) const;
  /// Splits normalised `text` into known phrases. `typed`, the optional original text, supplies the capitals.
  std::vector<Mention> mentions(const std::string& text, std::string_view typed = {}) const;
  /// Returns the one name listed by `question` that contains all the words of `text`, or else kNone.
  int chosen_namesake(const std::string& text, const SystemAct& question) const;

  const Model& model_;
  std::unordered_map<std::string, Meanings> phrases_;
  std::unordered_map<std::string, std::vector<Mention>> synonyms_;
  std::size_t most_words_ = 1;
};

}  // namespace acerlab::assistant
