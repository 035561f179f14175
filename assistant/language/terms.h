// The first parsing step: assigns each value and number among the mentions (mention.h) to a slot (column).
#pragma once

#include <string>
#include <vector>

#include "assistant/language/frame.h"
#include "assistant/language/mention.h"

namespace acerlab::assistant {

/// A run of mentions that says one thing about one slot, such as "north", "under 100 euros" or "phone".
struct Term {
  int slot() const { return conditions.front().slot; }
  bool is_bare() const { return conditions.front().is(kNone); }

  int first, last;
  std::vector<Condition> conditions;  ///< one condition, or two for a range
};

/// Returns the slot that a system act asks about, or kNoSlot.
int topic_of(const Tables& tables, const SystemAct& question);

/// Returns the terms in order, and marks their mentions as used. Throws InputError if a slot is ambiguous.
std::vector<Term> find_terms(const Model& model, const SystemAct& question, const std::string& text,
                             std::vector<Mention>& mentions);

/// Joins the phrases of the mentions `first` to `last`, inclusive.
std::string phrase_of(const std::vector<Mention>& mentions, int first, int last);

}  // namespace acerlab::assistant
