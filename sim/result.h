// The result of one dialogue, and totals over many. docs/glossary.md defines act, slot and venue.
#pragma once

#include <array>
#include <cstdint>

namespace acerlab::sim {

/// Why a dialogue failed. If several reasons apply, the first one is reported.
enum class Failure : int {
  kNone,
  kSystemLeft,  ///< the system said bye before the user did
  kTurnLimit,   ///< nobody said bye
  kRepetition,  ///< the user left after the system said the same thing twice in a row
  kWrongVenue,  ///< the user left with every answer, about a venue that does not meet their goal
  kUserGaveUp,  ///< the user left without their answers
};
inline constexpr int kFailures = static_cast<int>(Failure::kUserGaveUp) + 1;

struct Result {
  static constexpr const char* kTypeName = "result";
  float reward;
  int turns;
  Failure failure;
  int informs;       ///< the number of system acts that named a venue
  int slots_stated;  ///< the number of slots stated in those acts, besides the name
  std::uint32_t fingerprint;
  int questions;  ///< the number of times that the user asked for a slot of a venue
  int answered;   ///< how many of those questions the next system act answered

  bool operator==(const Result&) const = default;
};

/// Totals over dialogues.
struct Review {
  void add(const Result& result) {
    ++dialogues[static_cast<int>(result.failure)];
    informs += result.informs;
    slots_stated += result.slots_stated;
    questions += result.questions;
    answered += result.answered;
  }

  void add(const Review& other) {
    for (int failure = 0; failure < kFailures; ++failure) dialogues[failure] += other.dialogues[failure];
    informs += other.informs;
    slots_stated += other.slots_stated;
    questions += other.questions;
    answered += other.answered;
  }

  /// Returns NaN if the system never named a venue.
  double slots_per_inform() const { return static_cast<double>(slots_stated) / static_cast<double>(informs); }
  /// Returns NaN if no user asked a question.
  double share_answered() const { return static_cast<double>(answered) / static_cast<double>(questions); }

  std::array<std::int64_t, kFailures> dialogues{};  ///< counts, indexed by Failure
  std::int64_t informs = 0, slots_stated = 0, questions = 0, answered = 0;
};

}  // namespace acerlab::sim
