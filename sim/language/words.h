// From plain words to a user's act, by looking them up among a domain's values and slot names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/model/model.h"

namespace acerlab::sim {

/// Letter case, accents and punctuation do not count, and scripts without spaces are matched letter by
/// letter. The longest phrase wins. The few words that are not the domain's, such as "yes" and "bye", are
/// English.
class WordMatcher {
 public:
  /// The model must outlive this.
  explicit WordMatcher(const Model& model);

  /// What `words` say in reply to `question`, or nothing if none of them is known. An InputError if they are
  /// not UTF-8, if a value could be of several slots, or if they say more than one act holds.
  std::optional<UserAct> match(std::string_view words, const SystemAct& question) const;

  enum class Cue {
    kNone,
    kFiller,
    kHello,
    kThanks,
    kAck,
    kBye,
    kYes,
    kNo,
    kNot,
    kAny,
    kOther,
    kIsIt,
    kAgain
  };

  /// All that a phrase can stand for.
  struct Meanings {
    Cue cue = Cue::kNone;
    int slot = kNoSlot;  ///< the one that it names
    std::vector<Item> values;
  };

  struct Mention : Meanings {
    std::string phrase;
    bool follows = false;  ///< whether it comes right after the mention before, with no comma between
  };

 private:
  Meanings& entry(std::string_view phrase);
  /// Those of a phrase, or else of the search value whose English plural it is; or null.
  const Meanings* find(const std::string& key) const;
  /// The slot of which `word` is the only one to resemble a word, as "price" does "pricerange"; or kNoSlot.
  int slot_like(const std::string& word) const;
  std::vector<Mention> mentions(const std::string& text) const;

  const Model& model_;
  std::unordered_map<std::string, Meanings> phrases_;
  std::size_t most_words_ = 1;
};

}  // namespace acerlab::sim
