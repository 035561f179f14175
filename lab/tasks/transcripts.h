// Dialogues as JSON Lines, one a line: what `evaluate` writes, and what `pretrain` imitates.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <vector>

#include "sim/simulator.h"

namespace acerlab::lab {

/// Such as "turn_limit". Null for Failure::kNone.
const char* name_of(sim::Failure failure);

class TranscriptFile {
 public:
  /// An InputError if the file cannot be made, or holds something other than transcripts.
  explicit TranscriptFile(std::filesystem::path path);

  /// `seed` is the policy's, and `users` that of the test users.
  void add(std::uint64_t seed, std::uint64_t users, int dialogue, const sim::Transcript& transcript);
  /// Throws std::runtime_error unless every line was written.
  void close();

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

/// The turns of the file's dialogues that did not fail. An InputError, which names the line, if it is bad.
std::vector<rl::Example> read_examples(const sim::Model& model, const std::string& path);

}  // namespace acerlab::lab
