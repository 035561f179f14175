// The types that an agent and an environment exchange.
#pragma once

#include <cstdint>

namespace acerlab::kernels {

/// A discrete choice (`summary`) and, for choices that take one, a `payload`: a set of slots, one bit each.
struct Action {
  static constexpr const char* kTypeName = "action";
  int summary;
  std::uint64_t payload;
};

enum class Status : int {
  kRunning,
  kTerminal,   ///< the episode is over, and nothing follows
  kTruncated,  ///< the episode was cut short, so the last observation's value is bootstrapped
  // In training, a vectorised environment restarts each finished episode without waiting for the others.
  kTerminalThenRestarts,  ///< like kTerminal, and the next step starts a new episode
  kRestarted,             ///< this step ignored its action, and began a new episode
};

struct Outcome {
  static constexpr const char* kTypeName = "outcome";
  float reward;
  Status status;
  bool success;  ///< meaningful only once the episode has ended
};

}  // namespace acerlab::kernels
