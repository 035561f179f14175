// Turns dialogues into (observation, action) examples for imitation learning. Each system act becomes the
// action that would produce it. A turn is skipped if the action mask forbids that action.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assistant/sim_names.h"
#include "rl/environment.h"
#include "sim/simulator.h"

namespace acerlab::assistant {

/// Plays the handcrafted policy, with users that `seed` produces neither in training nor in evaluation.
std::vector<rl::Example> handcrafted_examples(const Model& model, std::uint64_t seed, int dialogues);

/// Converts a transcript that starts with the greeting, treating each act heard as certain. Throws InputError
/// if an act cannot be parsed, or names something that the domain lacks.
std::vector<rl::Example> transcript_examples(const Model& model,
                                             std::span<const Transcript::Exchange> exchanges);

}  // namespace acerlab::assistant
