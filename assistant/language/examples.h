// Dialogues as decisions for a policy to imitate.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assistant/sim_names.h"
#include "rl/environment.h"
#include "sim/simulator.h"

namespace acerlab::assistant {

// A system act becomes the action that would say it. A turn is left out if the masks forbid that action.

/// From dialogues of the handcrafted policy, with users whom a seed meets neither in training nor in tests.
std::vector<rl::Example> handcrafted_examples(const Model& model, std::uint64_t seed, int dialogues);

/// From a transcript, the greeting first. Each act that was heard is tracked as certain. An InputError if an
/// act cannot be read, or names what the domain lacks.
std::vector<rl::Example> transcript_examples(const Model& model,
                                             std::span<const Transcript::Exchange> exchanges);

}  // namespace acerlab::assistant
