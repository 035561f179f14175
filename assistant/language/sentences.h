// The system's acts in English, from templates.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "assistant/language/phrasebook.h"
#include "assistant/language/wishes.h"

namespace acerlab::assistant {

/// What a system act does, and the key of its template: hello, request, confirm, select, which, offer,
/// answer, no_match, no_more, reqmore or bye. An inform about the venue `known`, which the user has heard of,
/// is an answer.
const char* kind_of(const Model& model, const SystemAct& act, int known);

class Sentences {
 public:
  /// The model must outlive this. An InputError if a template has an unknown key, slot or placeholder.
  explicit Sentences(const Model& model, const Phrasebook& phrasebook = {});

  /// Such as "How about the rusty ladle? It has area harbour and food thai."
  std::string of(const SystemAct& act, int known, const Wishes& wishes) const;
  /// A value or a wish without its slot, such as "north or east".
  std::string value(Item item, const Wishes& wishes) const;

 private:
  using Words = std::vector<std::string>;

  /// The template of a key, or that for the slot if it has its own, with `values` in its placeholders.
  std::string fill(const std::string& key, const Words& values = {}, int slot = kNoSlot) const;
  std::string listed(const Words& words, const char* joint) const;
  std::string slot_name(int slot) const;
  /// A value as the table spells it.
  std::string spelt(Item item, int row = kNone) const;
  std::string fact(Item item, const std::string& value) const;
  std::string offer(const SystemAct& act, int known) const;

  const Model* model_;
  std::map<std::string, std::string> own_;
};

}  // namespace acerlab::assistant
