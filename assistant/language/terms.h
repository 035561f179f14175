// The first step of reading mentions: which slot each value and number belongs to.
#pragma once

#include <string>
#include <vector>

#include "assistant/language/frame.h"
#include "assistant/language/mention.h"

namespace acerlab::assistant {

/// A run of mentions that says one thing of one slot, such as "north", "under 100 euros" or "phone".
struct Term {
  int slot() const { return conditions.front().slot; }
  bool is_bare() const { return conditions.front().is(kNone); }

  int first, last;
  std::vector<Condition> conditions;  ///< two for a range
};

/// The slot that a system act asks about, or kNoSlot.
int topic_of(const Tables& tables, const SystemAct& question);

/// In the order of the mentions, which it marks as used. An InputError if one could be of several slots.
std::vector<Term> find_terms(const Model& model, const SystemAct& question, const std::string& text,
                             std::vector<Mention>& mentions);

/// Those from `first` to `last` as one text.
std::string phrase_of(const std::vector<Mention>& mentions, int first, int last);

}  // namespace acerlab::assistant
