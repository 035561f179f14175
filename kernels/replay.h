// The replay buffer's ops: storing turns, drawing episodes, and gathering them into a batch. A slot holds one
// episode (turn_memory.h). turn.h explains turns and payloads.
#pragma once

#include <cstdint>

#include "kernels/acting.h"
#include "kernels/random.h"
#include "kernels/turn_memory.h"

namespace acerlab::kernels {

/// Appends a turn to the slot of each episode that was still running. The inputs have one row per episode.
struct StoreTurn {
  ACERLAB_OP("store_turn")
  ActionSpace space;
  In<int> first;  ///< the number of the episode in row 0
  int turn;
  In<Tally> before;  ///< absent in the first turn
  TurnViews<const float> played;
  In<Outcome> outcomes;
  TurnViews<const float> next;  ///< only the observation and the mask are read
  TurnMemory memory;
  In<float> state;    ///< optional: a network's state before this turn, which is stored with a slot's first
  Out<float> states;  ///< [learners, slots, size]

  Work work(auto& meter) const {
    return {0, 2 * played.bytes(meter) * meter.rows_in_use(played.cells, played.counts) /
                   meter.rows(played.cells)};
  }
};

/// One episode of a batch. The batch puts all turns that allow a payload first, so that the payload heads run
/// on a leading block of rows. Earlier episodes' turns with and without payloads are thus counted separately.
struct Draw {
  static constexpr const char* kTypeName = "draw";
  int slot;
  int payload_rows_before, plain_rows_before;

  /// Returns the batch row of one of this episode's turns. `payload_rows` is the whole batch's count.
  ACERLAB_HD int row_of(const Turn& turn, int payload_rows) const {
    return turn.place >= 0 ? payload_rows_before + turn.place
                           : payload_rows + plain_rows_before + ~turn.place;
  }
};

/// Draws episodes uniformly without replacement, or takes all if there are too few, and assigns their rows.
struct DrawEpisodes {
  ACERLAB_OP("draw_episodes")
  In<std::uint64_t> seeds;
  In<int> episodes;  ///< the number of episodes ever stored
  Out<int> batches;  ///< the number of batches drawn, which this op increments
  In<Stored> slots;
  Out<Draw> draws;
  Out<Segment> segments;
  Out<int> drawn, rows, payload_rows;  ///< the batch's episodes, turns, and turns that allow a payload
  /// If this is not 0, every run of so many batches is an epoch, in which each episode is drawn once.
  int minibatches = 0;

  /// Returns the candidate slot for draw i of `count` from `stored`, by Floyd's sampling algorithm. If an
  /// earlier draw has that slot, the caller takes slot stored − count + i, which is always free.
  ACERLAB_HD int candidate(int learner, int i, int count, int stored) const {
    if (count == stored) return i;
    if (minibatches > 0) return shuffled(learner, batches(learner) % minibatches * count + i, stored);
    return Random(seeds(learner), Purpose::kReplay, batches(learner), i).below(stored - count + i + 1);
  }
  /// Returns an entry of this epoch's permutation of `size` slots. A Feistel network permutes a power of 4,
  /// and is applied again until the result is in range (Black and Rogaway 2002).
  ACERLAB_HD int shuffled(int learner, int index, int size) const {
    constexpr int kRounds = 6;
    int bits = 1;
    while (1 << 2 * bits < size) ++bits;
    do {
      for (int round = 0; round < kRounds; ++round) {
        const int left = index >> bits, right = index - (left << bits);
        Random random(seeds(learner), Purpose::kReplay, batches(learner) / minibatches,
                      right * kRounds + round);
        index = right << bits | (left ^ random.below(1 << bits));
      }
    } while (index >= size);
    return index;
  }

  /// Records draw i. `before` holds the total rows of the earlier draws.
  ACERLAB_HD void place(int learner, int i, int slot, Stored before) const {
    draws(learner, i) = {slot, before.payload_rows, before.rows - before.payload_rows};
    segments(learner, i) = {before.rows, before.rows + slots(learner, slot).rows};
  }
  ACERLAB_HD void finish(int learner, int count, Stored total) const {
    drawn(learner) = count;
    rows(learner) = total.rows;
    payload_rows(learner) = total.payload_rows;
    ++batches(learner);
  }

  Work work(auto& meter) const {
    return {0, meter.rows(segments) * (sizeof(Stored) + sizeof(Draw) + sizeof(Segment))};
  }
};

/// Copies the drawn episodes into a batch.
struct GatherTurns {
  ACERLAB_OP("gather_turns")
  TurnMemory memory;  ///< only read
  In<Draw> draws;
  In<Segment> segments;
  In<int> payload_rows;
  TurnViews<float> batch;
  Out<int> order;     ///< maps a turn's index in `segments` to its row in `batch`
  In<float> states;   ///< optional: as StoreTurn left them
  Out<float> starts;  ///< those of the drawn episodes

  Work work(auto& meter) const { return {0, 2 * batch.bytes(meter) + meter.bytes(order)}; }
};

}  // namespace acerlab::kernels
