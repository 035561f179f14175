// A domain and an environment as the rules see them: numbers, and flat arrays in one device's memory.
#pragma once

#include <cstdint>

#include "sim/rules/acts.h"

namespace acerlab::sim {

/// Picks among up to 6 choices, in proportion to their weights.
struct Lottery {
  static constexpr int kChoices = 6;
  struct Choice {
    int value;
    float up_to;  ///< the chance of this choice or an earlier one; 1 for the last
  };
  List<Choice, kChoices> choices;

  ACERLAB_HD int draw(Rng& rng) const {
    const float ticket = rng.uniform();
    int drawn = 0;
    for (const Choice& choice : choices) drawn += ticket >= choice.up_to ? 1 : 0;
    return choices[drawn].value;
  }
};

/// A search slot has a set of rows for each value, up to this many. Past that, values share them.
inline constexpr int kMostRowSets = 128;

struct SlotTable {
  int values;          ///< in the ontology; 0 unless the slot is informable
  int first_cell;      ///< of its belief: the values, NONE, dontcare
  int first_set;       ///< of `Tables::row_sets`, for a search slot
  int tie_rank;        ///< of a search slot: the lower wins a tie in belief
  float accept_above;  ///< the belief past which its likeliest value counts as known
  float variety;       ///< of a search slot: the chance that two rows differ in it
};

/// Constraints that a goal can start with.
struct GoalTable {
  static constexpr int kConstraints = 3;
  List<Item, kConstraints> constraints;
  std::uint32_t up_to;  ///< the chance of this goal or an earlier one, in units of 2^-32, less one unit
};

/// The ways in which users differ. Each is a probability, drawn for each dialogue.
enum Habit : int {
  kMerge,         ///< adds the next pending inform to an utterance
  kAffirmMerge,   ///< adds it to an affirm
  kGreet,         ///< answers hello with hello
  kRelax,         ///< changes a constraint to dontcare rather than to another value
  kAnnounce,      ///< says that the goal has changed
  kReject,        ///< turns down the first offer
  kChange,        ///< changes the goal at the first offer
  kDoubt,         ///< asks to confirm a constraint that an inform left out
  kOverrule,      ///< asks that instead of correcting an error
  kFixNegate,     ///< corrects with negate
  kFixDeny,       ///< corrects with deny
  kToConfirm,     ///< turns pending informs into confirms
  kThank,         ///< says thankyou
  kAck,           ///< says ack
  kPending,       ///< says what is left on the agenda before asking
  kAskMore,       ///< adds a slot to a request
  kAddName,       ///< names the venue in a request
  kBareDontcare,  ///< leaves the slot out of a dontcare answer
  kDodgeToGoal,   ///< answers a question outside the goal with a constraint
  kDodgeBare,     ///< or with a slotless dontcare
  kNoMore,        ///< answers reqmore with negate
  kYesMore,       ///< with affirm
  kMoreAffirm,    ///< with affirm and a pending inform
  kHabits,
};

struct Range {
  float low, high;
};

struct Normal {
  float mean, deviation;
};

/// The error model's numbers. Arrays are indexed by rank.
struct NoiseTable {
  static constexpr int kQuantiles = 1024;

  float error_rate;
  Lottery length_if_right, length_if_wrong, rank_if_wrong;
  List<Normal, kRanks + 1> score, score_if_demoted;
  List<float, kQuantiles> standard_normal;  ///< equally likely points
};

struct Tables {
  static constexpr const char* kTypeName = "tables";
  int slots;       ///< all that can be asked about
  int informable;  ///< how many of them, from slot 0 on, have a belief
  int search_slots;
  int name;         ///< the name slot
  Bits searchable;  ///< the search slots
  Bits grouped;     ///< those of them whose cells count as other values: a list as its items, a number as its
                    ///< range
  int rows;
  int row_words;  ///< in a set of rows
  int goals;
  int goal_cells;       ///< the cells of all informable slots; the rest of the belief follows them
  int most_goal_cells;  ///< how many of them the tracker keeps above zero
  int top_goals;        ///< how many a slot-free belief shows; 0 if beliefs and actions name their slots
  bool masks, master_actions, compact_belief, situated_belief, per_slot_belief;
  bool people;  ///< whether the users are those of people.h, and the system keeps to its rules for people
  bool shared_row_sets;  ///< whether a search slot has more values than sets
  float slot_cost;

  Array<SlotTable> slot;
  Array<int> alphabetical;  ///< [search slots], in the order of the summary actions
  Array<int> requestable;   ///< [slots], in the order of the belief's requests
  Array<int> stated;        ///< [slots − 1]: all but the name, in the order of the payload's bits
  Array<int> values;        ///< [rows, slots]
  Array<Bits> row_sets;     ///< [sets of search slots, row_words]: the rows that hold a value
  Array<Bits> wish_rows;    ///< [wishes, row_words]; only a Conversation has any
  Array<int> first_row;     ///< [names], or kNone for one that the table lacks
  Array<int> next_row;      ///< [rows]: the next with the same common name, or kNone
  Array<int> common_name;   ///< [rows]: the name that it shares with its namesakes, or else its venue
  Array<GoalTable> goal;
  Array<Range> habits;

  const NoiseTable*
      noise;  ///< null when the system hears exactly what is said; the next three are then empty
  Array<Lottery> type_neighbours;
  Array<Lottery> slot_neighbours;
  Array<Lottery> value_neighbours;  ///< [goal_cells]

  ACERLAB_HD bool is_search(int s) const { return s >= 0 && has(searchable, s); }
  ACERLAB_HD bool is_informable(int s) const { return s >= 0 && s < informable; }
  ACERLAB_HD int value(int row, int s) const {
    check_index(s, slots);
    return values[static_cast<std::int64_t>(row) * slots + s];
  }
  ACERLAB_HD int venue(int row) const { return value(row, name); }

  /// Where the set that has the rows with a value starts in `row_sets`.
  ACERLAB_HD std::int64_t row_set(Item item) const {
    check_index(item.value, slot[item.slot].values);
    return static_cast<std::int64_t>(slot[item.slot].first_set + item.value % kMostRowSets) * row_words;
  }

  /// Those of the 64 rows of a word that have a value or meet a wish. Where values share sets, there are
  /// others too.
  ACERLAB_HD Bits rows_with(Item item, int word) const {
    if (!is_wish(item.value)) return row_sets[row_set(item) + word];
    return wish_rows[static_cast<std::int64_t>(item.value - kFirstWish) * row_words + word];
  }

  /// Whether a row has a value, or meets a wish.
  ACERLAB_HD bool holds(int row, Item item) const {
    if (!is_wish(item.value) && !has(grouped, item.slot)) return value(row, item.slot) == item.value;
    return has(rows_with(item, row / kBitsInWord), row % kBitsInWord);
  }

  /// The first value that a row's cell counts as, or kNotAvailable.
  ACERLAB_HD int first_value(int row, int s) const {
    int found = value(row, s);
    if (found == kNotAvailable || !has(grouped, s)) return found;
    for (found = 0; !holds(row, {s, found});) ++found;
    return found;
  }

  /// Whether a name is that of several venues.
  ACERLAB_HD bool is_ambiguous(int said) const {
    return said < kNone && first_row[said] != kNone && venue(first_row[said]) != said;
  }

  /// The belief cell of a value, of NONE or of dontcare.
  ACERLAB_HD int cell(Item item) const {
    const SlotTable& table = slot[item.slot];
    if (item.value != kNone && item.value != kDontcare) check_index(item.value, table.values);
    return table.first_cell + (item.value < kNone ? item.value : table.values + item.value - kNone);
  }
};

/// The tables that dialogues take in turn.
struct TableCycle {
  Array<Tables> all;
  int count;

  ACERLAB_HD int place_of(std::uint32_t dialogue) const { return static_cast<int>(dialogue % count); }
};

}  // namespace acerlab::sim
