// The syntax of dialogue acts, `type(slot="value", slot!="value", slot)+type()`, apart from any domain.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assistant/language/frame.h"

namespace acerlab::assistant {

struct WrittenItem {
  std::string slot;
  Relation relation = Relation::kIs;
  std::vector<std::string> values;  ///< empty if only the slot is written
  bool quoted = false;              ///< whether the last value was in quotes
};

struct WrittenAct {
  std::string type;
  std::vector<WrittenItem> items;
};

/// Returns at least one act, with its words folded. Throws InputError for bad syntax.
std::vector<WrittenAct> written_acts(std::string_view text);

/// Returns whether `text` starts like an act rather than plain words: one word followed directly by "(".
bool looks_like_act(std::string_view text);

/// Throws InputError if no user act has this name. `silence` is another name for `null`.
User user_act_named(const std::string& name);

/// Returns the type under which several acts of one turn count as one act, with all their items.
User leading_type(std::span<const User> types, bool has_items);

}  // namespace acerlab::assistant
