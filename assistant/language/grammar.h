// From the mentions of an utterance to a frame. What could mean several things is an InputError that says how
// to put it, and what means nothing here is passed over.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assistant/language/frame.h"
#include "assistant/language/mention.h"

namespace acerlab::assistant {

/// As WordMatcher::read. `text` is the folded utterance.
std::optional<Frame> frame_of(const Model& model, const SystemAct& question, const std::string& text,
                              std::vector<Mention> mentions, std::vector<std::string>& ignored);

}  // namespace acerlab::assistant
