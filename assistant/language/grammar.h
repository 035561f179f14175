// Parses the phrases of an utterance (mention.h) into a frame (frame.h). Ambiguous input throws an InputError
// that says how to rephrase it, and meaningless words are skipped.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assistant/language/frame.h"
#include "assistant/language/mention.h"

namespace acerlab::assistant {

/// Implements WordMatcher::read (words.h). `text` is the normalised utterance.
std::optional<Frame> frame_of(const Model& model, const SystemAct& question, const std::string& text,
                              std::vector<Mention> mentions, std::vector<std::string>& ignored);

}  // namespace acerlab::assistant
