// What an agent and an environment pass each other.
#pragma once

#include <cstdint>

namespace acerlab::kernels {

/// A master action. Bit i of the payload states the i-th payload slot; it is 0 where there is none.
struct Action {
  static constexpr const char* kTypeName = "action";
  int summary;
  std::uint64_t payload;
};

enum class Status : int {
  kRunning,
  kTerminal,   ///< the episode is over, and nothing follows
  kTruncated,  ///< it was only cut short, so the value of the last observation still counts
  // In training, the rows of a vector environment cannot wait for each other, and run on into the next
  // episode.
  kTerminalThenRestarts,  ///< as kTerminal. The next step restarts
  kRestarted,             ///< this step ignored its action, and began a new episode
};

/// What the last action led to.
struct Outcome {
  static constexpr const char* kTypeName = "outcome";
  float reward;
  Status status;
  bool success;  ///< judged when the episode ends
};

}  // namespace acerlab::kernels
