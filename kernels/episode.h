// The types that an agent and an environment exchange.
#pragma once

#include <cstdint>

#include "kernels/view.h"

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

/// The buffers into which an environment writes the result of one step of one episode.
struct StepBuffers {
  Cell* cells;  ///< the observation's non-zero entries, in increasing order of index
  int* count;
  float* mask;
  Outcome* outcome;
};

/// Those of a batch, with a row for each episode.
struct TimeStepViews {
  ACERLAB_HD StepBuffers of(int learner, int row) const {
    return {cells.row(learner, row), &counts(learner, row), mask.row(learner, row), &outcome(learner, row)};
  }
  double bytes(auto& meter) const {
    return meter.sum(cells, counts) * sizeof(Cell) + meter.bytes(counts, mask, outcome);
  }

  Out<Cell> cells;
  Out<int> counts;
  Out<float> mask;
  Out<Outcome> outcome;
};

}  // namespace acerlab::kernels
