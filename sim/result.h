// How a dialogue went, and the same over many.
#pragma once

#include <array>
#include <cstdint>

namespace acerlab::sim {

/// Why a dialogue failed. Where several apply, it is the first of them.
enum class Failure : int {
  kNone,
  kSystemLeft,  ///< the system said bye before the user did
  kTurnLimit,   ///< nobody said bye
  kRepetition,  ///< the user left after the system had said the same twice running
  kWrongVenue,  ///< the user left with every answer, about a venue that does not meet their goal
  kUserGaveUp,  ///< the user left without their answers
};
inline constexpr int kFailures = static_cast<int>(Failure::kUserGaveUp) + 1;

struct Result {
  static constexpr const char* kTypeName = "result";
  float reward;
  int turns;
  Failure failure;
  int informs;       ///< the system's acts that named a venue
  int slots_stated;  ///< in those, besides the name
  std::uint32_t fingerprint;
  int questions;  ///< the slots that the user asked of a venue, each time that they did
  int answered;   ///< those of them that the next system act stated of it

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

  /// NaN if there was no inform.
  double slots_per_inform() const { return static_cast<double>(slots_stated) / static_cast<double>(informs); }
  /// NaN if there was no question.
  double share_answered() const { return static_cast<double>(answered) / static_cast<double>(questions); }

  std::array<std::int64_t, kFailures> dialogues{};  ///< by Failure
  std::int64_t informs = 0, slots_stated = 0, questions = 0, answered = 0;
};

}  // namespace acerlab::sim
