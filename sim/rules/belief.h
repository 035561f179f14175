// The belief state: the system's probabilities for what the user wants, and its memory of the dialogue. A
// cell is one number of the observation made from it. For a slot (a table column), NONE means that the user
// has stated nothing, and dontcare that any value will do. docs/glossary.md defines the other terms.
#pragma once

#include "sim/rules/database.h"

namespace acerlab::sim {

/// How the user is searching, in the order of the belief's cells.
enum Method : int { kNoMethod, kByConstraints, kByName, kFinished, kByAlternatives, kRestart, kMethods };

/// The conversational function of the user's last act, in the order of the cells. kSaysBye has no cell.
enum Discourse : int { kAcks, kGreets, kNoDiscourse, kRepeats, kIsSilent, kThanks, kSaysBye, kDiscourses };
inline constexpr int kDiscourseCells = kSaysBye;

/// Probabilities below this are flushed to 0, which avoids denormals: devices treat those differently.
inline constexpr float kNegligible = 0x1p-100F;

/// A fixed-size array of probabilities, initially zero.
template <int Size>
struct Chances {
  float of[Size]{};

  ACERLAB_HD float& operator[](int index) { return of[index]; }
  ACERLAB_HD float operator[](int index) const { return of[index]; }

  /// Inserts `chance` so that the first `ranks` entries are the largest seen so far, in descending order.
  ACERLAB_HD void rank(float chance, int ranks = Size) {
    for (int i = 0; i < ranks; ++i) {
      const float held = of[i];
      of[i] = chance > held ? chance : held;
      chance = chance > held ? held : chance;
    }
  }
};

/// The probability that the user wants `item.value`, which may be kDontcare or kNone.
struct Guess {
  Item item;
  float belief;
};

/// A slot's two likeliest guesses other than NONE. Missing ones are placeholders with probability 0.
struct TopTwo {
  Guess first, second;
  float none;
};

/// The maximum number of values in an n-best list: each hypothesis has its items and may affirm one more.
inline constexpr int kMostEvidence = kRanks * (kUserItems + 1);

/// What the system has said and been asked so far. It is updated only for the observation of per_slot.h.
struct History {
  int turns = 0;
  int repeats = 0;        ///< how many system acts were identical to the one before
  bool repeated = false;  ///< whether the last system act was such a repeat
  int venue = kNone;      ///< the last venue offered
  Bits told = 0;          ///< the slots that the system has stated about that venue
  SystemAct said{System::kBye};
  List<float, kMaxSlots> most_requested;
  List<int, kMaxSlots> times_asked;
};

/// What the rules of conduct.h need to know. It is updated only for people, simulated or real.
struct Duties {
  float unheard = 0;        ///< the confidence that the last turn held no act
  float closing = 0;        ///< the confidence that it was a bye, or a "no" to reqmore
  int misses = 0;           ///< how many of the system's last acts in a row were reprompts
  bool is_overdue = false;  ///< whether the system has passed over a question that it could have answered
  bool has_reported =
      false;  ///< whether it has said that nothing matches, since the user last gave a constraint
  bool has_declined = false;  ///< whether the last turn turned a venue down
  Bits told = 0;              ///< the slots that the system has stated of the last venue offered
  List<int, kMaxTurns> declined;
};

struct Belief {
  /// With recognition errors, the tracker keeps two guesses per slot that users can state, plus this many.
  static constexpr int kSpareGuesses = 24;

  ACERLAB_HD static int most_guesses(const Tables& tables) {
    const int capacity = 2 * tables.informable + kSpareGuesses;
    return capacity < tables.goal_cells ? capacity : tables.goal_cells;
  }

  Chances<kMethods> method;
  Chances<kDiscourses> discourse;
  System last_act = System::kHello;
  int last_asked = kNoSlot;  ///< the slot of the last system act, if it was a request, confirm or select
  User heard_first = User::kNull, heard_second = User::kNull;  ///< top two types in the last n-best list

  // The tracker (tracker.h) derives the fields of this group each turn.
  Method mode = kByConstraints;
  Bits wanted = 0;              ///< the slots that the user has probably asked for
  Bits one_value = 0;           ///< the slots where a value, or dontcare, has nonzero probability
  Bits two_values = 0;          ///< the slots where at least two values have nonzero probability
  bool name_is_likely = false;  ///< whether some venue name is likelier than NONE
  Matches matches;              ///< the result of querying the table with `accepted`

  bool alternatives_asked = false;  ///< whether a request for another venue is still unanswered
  int last_offered = kNone;
  List<int, kMaxTurns> offered;  ///< the venues offered since the system last reported no match

  Items accepted;  ///< the search constraints that are likely enough to count as known, likeliest first
  List<float, kMaxSlots> requested;
  /// The guesses with nonzero probability, sorted by slot and then by value.
  List<Guess, 2 * kMaxSlots + kSpareGuesses + kMostEvidence> guesses;
  History history;
  Duties duties;

  ACERLAB_HD bool polite() const { return discourse[kThanks] > 0.5F || discourse[kAcks] > 0.5F; }

  /// Returns the top two of the slot whose guesses start at index `next`, and advances `next` past them.
  ACERLAB_HD TopTwo scan_slot(int& next) const {
    const int slot = guesses[next].item.slot;
    TopTwo leaders{{{slot, kNone}, 0}, {{slot, kNone}, 0}, 0};
    for (; next < guesses.size() && guesses[next].item.slot == slot; ++next) {
      const Guess guess = guesses[next];
      if (guess.item.value == kNone) {
        leaders.none = guess.belief;
      } else if (guess.belief > leaders.first.belief) {
        leaders.second = leaders.first;
        leaders.first = guess;
      } else if (guess.belief > leaders.second.belief) {
        leaders.second = guess;
      }
    }
    if (leaders.first.belief == 0) leaders.first.item.value = 0;
    if (leaders.second.belief == 0) leaders.second.item.value = leaders.first.item.value == 0 ? kDontcare : 0;
    return leaders;
  }

  /// Returns the index in `guesses` of a slot's first guess. The slot must be one that users can state.
  ACERLAB_HD int first_guess(int slot) const {
    int next = slot;  // every earlier slot has a guess
    while (guesses[next].item.slot != slot) ++next;
    return next;
  }

  ACERLAB_NOINLINE TopTwo leaders(int slot) const {
    int next = first_guess(slot);
    return scan_slot(next);
  }
};

ACERLAB_HD inline bool is_declined(const Tables& tables, const Belief& belief, int venue) {
  for (int i = 0; i < tables.declined_count; ++i) {
    if (tables.declined[i] == venue) return true;
  }
  return belief.duties.declined.contains(venue);
}

/// Returns the name that a person's question would be about, or kNone if it would be about their search.
ACERLAB_NOINLINE inline int subject_of(const Tables& tables, const Belief& belief) {
  const int name = belief.name_is_likely ? belief.leaders(tables.name).first.item.value : belief.last_offered;
  if (belief.mode == kByName) return row_of(tables, name) != kNone ? name : kNone;
  return row_of(tables, name, all_of(belief.accepted)) != kNone && !is_declined(tables, belief, name) ? name
                                                                                                      : kNone;
}

/// Returns whether a person has an open question about a venue, or about a search that has one to offer.
ACERLAB_NOINLINE inline bool can_answer(const Tables& tables, const Belief& belief) {
  if (belief.wanted == 0) return false;
  const auto may_offer = [&](int row) { return !is_declined(tables, belief, tables.venue(row)); };
  return subject_of(tables, belief) != kNone ||
         (!belief.accepted.empty() && find_match(tables, all_of(belief.accepted), may_offer) != kNone);
}

/// A compact belief shows only a slot's three largest value probabilities, then those of NONE and dontcare.
inline constexpr int kCompactValues = 3;
inline constexpr int kCompactCells = kCompactValues + 2;

/// Returns the compact cells of the slot whose guesses start at index `next`, and advances `next` past them.
ACERLAB_HD inline Chances<kCompactCells> compact_slot(const Belief& belief, int& next) {
  Chances<kCompactCells> cells;
  const int slot = belief.guesses[next].item.slot;
  for (; next < belief.guesses.size() && belief.guesses[next].item.slot == slot; ++next) {
    const auto [item, chance] = belief.guesses[next];
    if (item.value >= kNone) {
      cells[item.value == kNone ? kCompactValues : kCompactValues + 1] = chance;
    } else {
      cells.rank(chance, kCompactValues);
    }
  }
  return cells;
}

}  // namespace acerlab::sim
