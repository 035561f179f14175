// Reading dialogue acts, as Vocabulary::text writes them: `type(slot="value", slot!="value", slot)`.
#pragma once

#include <optional>
#include <string_view>

#include "assistant/language/frame.h"

namespace acerlab::assistant {

// Letter case and blanks do not count. A slot or a value needs quotes only if it holds one of ,()=!<>|".
// These functions throw an InputError for bad notation, and for a type, slot or value that does not exist.

/// It takes `slot=a|b`, `slot!=a` and comparisons such as `slot<=100` too. `silence()` is `null()`.
Frame parse_frame(const Model& model, std::string_view text);
/// It refuses, too, what the tracker could not take in: too many items, or a value of a slot with no belief.
UserAct parse_user_act(const Model& model, std::string_view text);
SystemAct parse_system_act(const Model& model, std::string_view text);

/// Whether text starts like an act and not like plain words: one word, with a bracket right after it.
bool looks_like_act(std::string_view text);

}  // namespace acerlab::assistant
