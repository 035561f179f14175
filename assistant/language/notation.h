// Finds the meaning of written acts (written_acts.h) in a domain. See docs/glossary.md.
#pragma once

#include <string_view>

#include "assistant/language/wishes.h"

namespace acerlab::assistant {

// Case and whitespace are ignored. A slot or value needs quotes only if it contains one of ,()=!<>|". The
// parsers throw InputError for bad syntax, and for an unknown act type, slot or value.

/// Also accepts `slot=a|b`, `slot!=a`, comparisons such as `slot<=100`, a search value that no row has, and
/// several acts. With `ignored`, unknown parts are added to that, and it throws only if no other part is
/// left.
/// If the system `is_confirming`, a yes or no among several acts counts above a request for another row.
Frame parse_frame(const Model& model, std::string_view text, std::vector<std::string>* ignored = nullptr,
                  bool is_confirming = false);
/// Also throws if the act has too many items, or gives a value for a slot that users cannot constrain.
UserAct parse_user_act(const Model& model, std::string_view text);
/// With `wishes`, it accepts sets of values, and adds them there.
SystemAct parse_system_act(const Model& model, std::string_view text, Wishes* wishes = nullptr);
/// Throws InputError, quoting `text`, if the act lacks the slot, value or venue that its type needs.
void require_complete(const Tables& tables, const SystemAct& act, std::string_view text);

}  // namespace acerlab::assistant
