// Transcripts as JSON Lines, one dialogue per line. `evaluate` writes them, and pretraining imitates them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <vector>

#include "sim/simulator.h"

namespace acerlab::lab {

/// Returns a name such as "turn_limit", or null for Failure::kNone.
const char* name_of(sim::Failure failure);

class TranscriptFile {
 public:
  /// Throws InputError if the file cannot be created, or already holds something other than transcripts.
  explicit TranscriptFile(std::filesystem::path path);

  /// `seed` is the policy's training seed, and `users` is the seed of the simulated test users.
  void add(std::uint64_t seed, std::uint64_t users, int dialogue, const sim::Transcript& transcript);
  /// Throws std::runtime_error unless every line was written.
  void close();

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

/// Returns the turns of the dialogues that did not fail. Throws InputError, naming the line, for bad input.
std::vector<rl::Example> read_examples(const sim::Model& model, const std::string& path);

}  // namespace acerlab::lab
