// Test dialogues in more detail than their score: why they failed, how much was said, and their transcripts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <vector>

#include "app/hardware.h"
#include "app/scores.h"

namespace acerlab::app {

/// JSON Lines, a dialogue a line.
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

/// A run's policies, each with its seed and the seed of the users that it is to meet.
struct Entrants {
  std::vector<rl::Policy> policies;
  std::vector<std::uint64_t> seeds, users;
};

struct Reviewed {
  Scores scores;
  // Over all the policies.
  sim::Review review;
  std::vector<std::int64_t> taken;  ///< how often each summary action was
};

/// The review and the transcripts replay the very actions that were scored, whichever device chose them.
Reviewed review_policies(const sim::Simulator& simulator, const Hardware& hardware, const Entrants& entrants,
                         int dialogues, TranscriptFile* transcripts = nullptr);

/// A line on the slots stated, and one for each cause that some dialogue failed of.
std::string review_text(const sim::Review& review);
/// Adds `slots_per_inform`, and `failures` with a count for each cause.
void add_review(Json& json, const sim::Review& review);
/// The same, and `actions` with a count for each summary action.
void add_review(Json& json, const Reviewed& reviewed, const rl::Spaces& spaces);

}  // namespace acerlab::app
