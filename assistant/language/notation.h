// Parses dialogue acts in the notation `type(slot="value", slot!="value", slot)`. See docs/glossary.md.
#pragma once

#include <string_view>

#include "assistant/language/frame.h"

namespace acerlab::assistant {

// Case and whitespace are ignored. A slot or value needs quotes only if it contains one of ,()=!<>|". The
// parsers throw InputError for bad syntax, and for an unknown act type, slot or value.

/// Also accepts `slot=a|b`, `slot!=a` and comparisons such as `slot<=100`. `silence()` is read as `null()`.
Frame parse_frame(const Model& model, std::string_view text);
/// Also throws if the act has too many items, or gives a value for a slot that users cannot constrain.
UserAct parse_user_act(const Model& model, std::string_view text);
SystemAct parse_system_act(const Model& model, std::string_view text);

/// Returns whether `text` starts like an act rather than plain words: one word followed directly by "(".
bool looks_like_act(std::string_view text);

}  // namespace acerlab::assistant
