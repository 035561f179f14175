// A domain and its simulation settings, compiled into integers and flat arrays in one device's memory.
// docs/glossary.md defines slot, venue, belief, wish, payload and namesakes. An informable slot is one whose
// value users can state. A row set is a bitset with one bit per row of the domain's table.
#pragma once

#include <cstdint>

#include "sim/rules/acts.h"
#include "sim/rules/recogniser.h"

namespace acerlab::sim {

/// A categorical distribution over at most 6 values.
struct Categorical {
  static constexpr int kChoices = 6;
  struct Choice {
    int value;
    float up_to;  ///< the cumulative probability; 1 for the last choice
  };
  List<Choice, kChoices> choices;

  ACERLAB_HD int draw(Rng& rng) const {
    const float ticket = rng.uniform();
    int drawn = 0;
    for (const Choice& choice : choices) drawn += ticket >= choice.up_to ? 1 : 0;
    return choices[drawn].value;
  }
};

/// A search slot has one row set per value, up to this many. Further values share the sets, modulo this.
inline constexpr int kMostRowSets = 128;

struct SlotTable {
  int values;          ///< the number of values that users can state; 0 unless the slot is informable
  int first_cell;      ///< where its belief entries start: one per value, then "unstated" and dontcare
  int first_set;       ///< search slots only: the index of its first set in `Tables::row_sets`
  int tie_rank;        ///< search slots only: the lower rank comes first among equally likely constraints
  float accept_above;  ///< the probability above which its likeliest value counts as known
  float variety;       ///< search slots only: the probability that two random rows differ in it
};

/// One possible initial set of constraints for a user's goal.
struct GoalTable {
  static constexpr int kConstraints = 3;
  List<Item, kConstraints> constraints;
  std::uint32_t up_to;  ///< the cumulative probability times 2^32, minus 1
};

/// Behaviours of a simulated user. Each has a probability, which is sampled anew for each dialogue.
enum Habit : int {
  kMerge,         ///< adds the next pending inform (a stated constraint) to an utterance
  kAffirmMerge,   ///< adds the next pending inform to an affirm
  kGreet,         ///< answers hello with hello
  kRelax,         ///< changes a constraint to dontcare rather than to another value
  kAnnounce,      ///< says that the goal has changed
  kReject,        ///< turns down the first offer
  kChange,        ///< changes the goal at the first offer
  kDoubt,         ///< asks to confirm a constraint that an inform left out
  kOverrule,      ///< asks to confirm a left-out constraint instead of correcting an error
  kFixNegate,     ///< corrects with negate
  kFixDeny,       ///< corrects with deny
  kToConfirm,     ///< turns pending informs into confirms
  kThank,         ///< says thankyou
  kAck,           ///< says ack
  kPending,       ///< says any pending acts before asking questions
  kAskMore,       ///< adds a slot to a request
  kAddName,       ///< names the venue in a request
  kBareDontcare,  ///< leaves the slot out of a dontcare answer
  kDodgeToGoal,   ///< answers a question outside the goal with a constraint
  kDodgeBare,     ///< answers a question outside the goal with a dontcare that names no slot
  kNoMore,        ///< answers reqmore ("anything else?") with negate
  kYesMore,       ///< answers reqmore with affirm
  kMoreAffirm,    ///< answers reqmore with affirm and a pending inform
  kHabits,
};

struct Range {
  float low, high;
};

struct Normal {
  float mean, deviation;
};

/// The parameters of error_model.h. The scores are indexed by rank in the n-best list.
struct NoiseTable {
  static constexpr int kQuantiles = 1024;

  float error_rate;
  Categorical length_if_right, length_if_wrong, rank_if_wrong;
  List<Normal, kRanks + 1> score, score_if_demoted;
  List<float, kQuantiles> standard_normal;  ///< quantiles at evenly spaced probabilities
};

struct Tables {
  static constexpr const char* kTypeName = "tables";
  int slots;       ///< the total number of slots
  int informable;  ///< the number of informable slots, which are numbered first
  int search_slots;
  int name;         ///< the index of the name slot
  Bits searchable;  ///< the set of search slots
  Bits grouped;     ///< the search slots that hold lists (matched by item) or numbers (matched by range)
  int rows;
  int row_words;  ///< 64-bit words per row set
  int goals;
  int goal_cells;      ///< belief entries of all informable slots, which start the full observation
  int max_goal_cells;  ///< the maximum number of those entries that the tracker keeps nonzero
  int top_goals;       ///< joint goals in the observation of slot_free.h; 0 if that is not used
  bool masks, master_actions, compact_belief, situated_belief, per_slot_belief;
  bool people;           ///< whether users are those of people.h, which also enables the rules of conduct.h
  bool shared_row_sets;  ///< whether some search slot has more than kMostRowSets values
  float slot_cost;
  float sure_of_bye = 0.8F;  ///< the confidence in a bye at which the system hangs up

  Array<SlotTable> slot;
  Array<int> alphabetical;  ///< [search slots], in the order of the summary actions
  Array<int> requestable;   ///< [slots], in the order of the belief's requests
  Array<int> stated;        ///< [slots − 1]: all but the name, in the order of the payload's bits
  Array<int> values;        ///< [rows, slots]
  Array<Bits> row_sets;     ///< [sets of search slots, row_words]: the rows that hold a value
  Array<Bits> wish_rows;    ///< [wishes, row_words]; empty except in a conversation with a real user
  Array<int> first_row;     ///< [names]: the first row with that name, or kNone
  Array<int> next_row;      ///< [rows]: the next row with the same `common_name`, or kNone
  Array<int> common_name;   ///< [rows]: the name shared with its namesakes, or else its own name
  Array<GoalTable> goal;
  Array<Range> habits;

  // These two are empty except in a conversation with a real user.
  Array<int> preferred;  ///< [rows], if `has_preference`: the order in which to offer them
  Array<int>
      declined;  ///< [declined_count]: the venues that the user turned down, and the belief has no room for
  bool has_preference;
  int declined_count;

  // At most one error model is given. Without any, the three arrays are empty.
  const NoiseTable* noise;
  const Recogniser* recogniser;
  Array<Categorical> type_neighbours;
  Array<Categorical> slot_neighbours;
  Array<Categorical> value_neighbours;  ///< [goal_cells]

  ACERLAB_HD bool is_search(int s) const { return s >= 0 && has(searchable, s); }
  ACERLAB_HD bool is_informable(int s) const { return s >= 0 && s < informable; }
  ACERLAB_HD int value(int row, int s) const {
    check_index(s, slots);
    return values[static_cast<std::int64_t>(row) * slots + s];
  }
  ACERLAB_HD int venue(int row) const { return value(row, name); }

  /// Returns the offset in `row_sets` of the set of rows that have the item's value.
  ACERLAB_HD std::int64_t row_set(Item item) const {
    check_index(item.value, slot[item.slot].values);
    return static_cast<std::int64_t>(slot[item.slot].first_set + item.value % kMostRowSets) * row_words;
  }

  /// Returns one word of the row set of a value or wish. It has false positives where values share a set.
  ACERLAB_HD Bits rows_with(Item item, int word) const {
    if (!is_wish(item.value)) return row_sets[row_set(item) + word];
    return wish_rows[static_cast<std::int64_t>(item.value - kFirstWish) * row_words + word];
  }

  ACERLAB_HD bool holds(int row, Item item) const {
    if (!is_wish(item.value) && !has(grouped, item.slot)) return value(row, item.slot) == item.value;
    return has(rows_with(item, row / kBitsInWord), row % kBitsInWord);
  }

  /// Returns the first search value that a row matches in slot `s` (a list matches several), or
  /// kNotAvailable.
  ACERLAB_HD int first_value(int row, int s) const {
    int found = value(row, s);
    if (found == kNotAvailable || !has(grouped, s)) return found;
    for (found = 0; !holds(row, {s, found});) ++found;
    return found;
  }

  /// Returns whether several venues share the name `said`.
  ACERLAB_HD bool is_ambiguous(int said) const {
    return said < kNone && first_row[said] != kNone && venue(first_row[said]) != said;
  }

  /// Returns the index in the full observation of a value, of kNone or of kDontcare.
  ACERLAB_HD int cell(Item item) const {
    const SlotTable& table = slot[item.slot];
    if (item.value != kNone && item.value != kDontcare) check_index(item.value, table.values);
    return table.first_cell + (item.value < kNone ? item.value : table.values + item.value - kNone);
  }
};

/// Several domains' tables, which are assigned to dialogues round-robin.
struct TableCycle {
  Array<Tables> all;
  int count;

  ACERLAB_HD int place_of(std::uint32_t dialogue) const { return static_cast<int>(dialogue % count); }
};

}  // namespace acerlab::sim
