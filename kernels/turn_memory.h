// The replay buffer's storage format. Each turn (see turn.h) is a variable-length record, since most
// observations have far fewer non-zero entries than the maximum. An episode's records are contiguous.
#pragma once

#include <cstddef>

#include "kernels/turn.h"

namespace acerlab::kernels {

/// The unit in which records are measured. It holds one Cell.
struct alignas(Cell) Word {
  static constexpr const char* kTypeName = "word";
  std::byte bytes[sizeof(Cell)];
};

/// A record is a fixed-size header followed by the observation's Cells. The header holds the Turn, the number
/// of Cells, the action mask, and the behaviour probabilities μ_s and μ_p.
struct RecordLayout {
  /// Returns the header's size in Words.
  ACERLAB_HD int header() const { return kTurnWords + ceil_div(1 + summaries + mu_summary + mu_payload, 2); }

  /// Returns the record as one-row views, which are read-only if Float is const.
  template <class Float>
  ACERLAB_HD TurnViews<Float> views(Word* record) const {
    using Views = TurnViews<Float>;
    int* const count = reinterpret_cast<int*>(record + kTurnWords);
    Float* const mask = reinterpret_cast<float*>(count + 1);
    return {typename Views::template Of<Cell>{reinterpret_cast<Cell*>(record + header())},
            typename Views::template Of<int>{count},
            one_row(mask, summaries),
            typename Views::template Of<Turn>{reinterpret_cast<Turn*>(record)},
            one_row(mu_summary > 0 ? mask + summaries : nullptr, mu_summary),
            one_row(mu_payload > 0 ? mask + summaries + mu_summary : nullptr, mu_payload)};
  }

  static constexpr int kTurnWords = sizeof(Turn) / sizeof(Word);
  int summaries = 0;
  int mu_summary = 0, mu_payload = 0;  ///< the lengths of μ_s and μ_p, or 0 if they are not stored
  int max_cells = 0;
};

/// Describes the episode that one slot of the replay buffer holds.
struct Stored {
  static constexpr const char* kTypeName = "stored";
  int rows;
  int payload_rows;  ///< the rows whose mask allows an action with a payload
  int begin, end;    ///< the range of its records in their ring buffer, in Words

  /// Counts one more turn, and returns its Turn::place.
  ACERLAB_HD int append(bool allows_payload) {
    const int plain_rows = rows++ - payload_rows;
    return allows_payload ? payload_rows++ : ~plain_rows;
  }
};

/// Episode n takes slot n % slots, and slot s keeps its records in ring buffer s % rings. Episodes that are
/// played concurrently use different rings, so writing needs no atomics. An episode follows the previous one
/// in its ring, or wraps to the front if the longest possible episode would not fit. The owner must size the
/// rings so that this overwrites nothing still in use.
struct TurnMemory {
  ACERLAB_HD explicit operator bool() const { return static_cast<bool>(rings); }
  /// Returns the most rows in an episode, including the extra one that a truncated episode bootstraps from.
  ACERLAB_HD int slot_rows() const { return offsets.cols; }
  ACERLAB_HD int longest_episode() const { return slot_rows() * (layout.header() + layout.max_cells); }

  ACERLAB_HD int previous_in_ring(int slot) const {
    return slot - rings.rows + (slot < rings.rows ? slots.rows : 0);
  }
  /// Returns an empty episode placed after one that ends at `end`.
  ACERLAB_HD Stored start_after(int end) const {
    const int begin = end <= rings.cols - longest_episode() ? end : 0;
    return {0, 0, begin, begin};
  }
  ACERLAB_HD Stored start(int learner, int slot) const {
    return start_after(rings.rows == slots.rows ? 0 : slots(learner, previous_in_ring(slot)).end);
  }

  ACERLAB_HD Word* ring_of(int learner, int slot) const { return rings.row(learner, slot % rings.rows); }
  ACERLAB_HD Word* record(int learner, int slot, int turn) const {
    return ring_of(learner, slot) + slots(learner, slot).begin + offsets.row(learner, slot)[turn];
  }

  RecordLayout layout;
  Out<Word> rings;    ///< [learners, rings, words]; the number of rings divides the number of slots
  Out<Stored> slots;  ///< [learners, slots, 1]; must start zeroed unless each has its own ring
  Out<int> offsets;   ///< [learners, slots, slot_rows]: each record's offset from Stored::begin
};

}  // namespace acerlab::kernels
