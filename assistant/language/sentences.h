// Renders the system's acts in English from templates. docs/glossary.md defines act, slot, venue and wish.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "assistant/language/phrasebook.h"
#include "assistant/language/wishes.h"

namespace acerlab::assistant {

/// Returns the key of an act's template: hello, request, confirm, select, which, offer, answer, no_match,
/// no_more, reqmore, bye, reprompt or count. An offer of the venue `known`, which the user already knows, is
/// an answer.
const char* kind_of(const Model& model, const SystemAct& act, int known);

class Sentences {
 public:
  /// The model must outlive this. Throws InputError if a template has an unknown key, slot or placeholder.
  explicit Sentences(const Model& model, const Phrasebook& phrasebook = {});

  /// Returns a sentence such as "How about the rusty ladle? It has area harbour and food thai."
  /// A count states `matches`.
  std::string of(const SystemAct& act, int known, const Wishes& wishes, int matches = 0) const;
  /// Formats a value or a wish without its slot, such as "north or east".
  std::string value(Item item, const Wishes& wishes) const;

 private:
  using Words = std::vector<std::string>;

  /// Fills the placeholders of the template `key` with `values`, preferring a template specific to `slot`.
  std::string fill(const std::string& key, const Words& values = {}, int slot = kNoSlot) const;
  std::string listed(const Words& words, const char* joint) const;
  std::string slot_name(int slot) const;
  /// Returns a value in the table's original spelling.
  std::string spelt(Item item, int row = kNone) const;
  std::string fact(Item item, const std::string& value) const;
  std::string offer(const SystemAct& act, int known) const;

  const Model* model_;
  std::map<std::string, std::string> own_;
};

}  // namespace acerlab::assistant
