// How replay stores turns. A turn is a record of variable length, since most observations have far fewer
// cells than the fullest one, and the records of an episode lie end to end.
#pragma once

#include <cstddef>

#include "kernels/turn.h"

namespace acerlab::kernels {

/// The unit in which records are measured. It holds one Cell.
struct alignas(Cell) Word {
  static constexpr const char* kTypeName = "word";
  std::byte bytes[sizeof(Cell)];
};

/// A record has a header of fixed size, and then the observation's cells. The header holds the Turn, the
/// number of cells, the mask, μ_s and μ_p.
struct RecordLayout {
  /// In words.
  ACERLAB_HD int header() const { return kTurnWords + ceil_div(1 + summaries + mu_summary + mu_payload, 2); }

  /// The record as a one-row view. The views are read-only if Float is const.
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
  int mu_summary = 0, mu_payload = 0;  ///< their widths, which are 0 where they are not stored
  int max_cells = 0;
};

/// What a slot of replay holds: one episode.
struct Stored {
  static constexpr const char* kTypeName = "stored";
  int rows;
  int payload_rows;  ///< those whose mask allows an action with a payload
  int begin, end;    ///< of its records in their ring, in words

  /// Counts one more turn, and returns its `place`.
  ACERLAB_HD int append(bool allows_payload) {
    const int plain_rows = rows++ - payload_rows;
    return allows_payload ? payload_rows++ : ~plain_rows;
  }
};

/// Episode n takes slot n modulo the slots, and slot s keeps its records in ring s modulo the rings. Episodes
/// that are played side by side are in different rings, so writing needs no atomics. An episode follows the
/// previous one of its ring, or starts again at the front if the longest episode would not fit there. The
/// owner must see to it that this overwrites nothing that is still in use.
struct TurnMemory {
  ACERLAB_HD explicit operator bool() const { return static_cast<bool>(rings); }
  /// The most turns in an episode, with the extra one that a truncated episode bootstraps from.
  ACERLAB_HD int slot_rows() const { return offsets.cols; }
  ACERLAB_HD int longest_episode() const { return slot_rows() * (layout.header() + layout.max_cells); }

  ACERLAB_HD int previous_in_ring(int slot) const {
    return slot - rings.rows + (slot < rings.rows ? slots.rows : 0);
  }
  /// An empty episode after one that ends at `end`.
  ACERLAB_HD Stored start_after(int end) const {
    const int begin = end <= rings.cols - longest_episode() ? end : 0;
    return {0, 0, begin, begin};
  }
  /// An empty episode for the slot.
  ACERLAB_HD Stored start(int learner, int slot) const {
    return start_after(rings.rows == slots.rows ? 0 : slots(learner, previous_in_ring(slot)).end);
  }

  ACERLAB_HD Word* ring_of(int learner, int slot) const { return rings.row(learner, slot % rings.rows); }
  ACERLAB_HD Word* record(int learner, int slot, int turn) const {
    return ring_of(learner, slot) + slots(learner, slot).begin + offsets.row(learner, slot)[turn];
  }

  RecordLayout layout;
  Out<Word> rings;    ///< [learners, rings, words]. The number of rings divides that of the slots
  Out<Stored> slots;  ///< [learners, slots, 1]. They start as zeros, unless each has a ring to itself
  Out<int> offsets;   ///< [learners, slots, slot_rows]: of each turn's record from its episode's `begin`
};

}  // namespace acerlab::kernels
