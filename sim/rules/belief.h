// What the system believes and remembers.
#pragma once

#include "sim/rules/database.h"

namespace acerlab::sim {

/// How the user is searching, in the order of the belief's cells.
enum Method : int { kNoMethod, kByConstraints, kByName, kFinished, kByAlternatives, kRestart, kMethods };

/// The user's last act as a move in the conversation, in the order of the belief's cells. Bye has no cell.
enum Discourse : int { kAcks, kGreets, kNoDiscourse, kRepeats, kIsSilent, kThanks, kSaysBye, kDiscourses };
inline constexpr int kDiscourseCells = kSaysBye;

/// A belief that decays below this becomes 0. That keeps it clear of denormals, which devices treat
/// differently.
inline constexpr float kNegligible = 0x1p-100F;

/// Probabilities by index, all 0 at first.
template <int Size>
struct Chances {
  float of[Size]{};

  ACERLAB_HD float& operator[](int index) { return of[index]; }
  ACERLAB_HD float operator[](int index) const { return of[index]; }

  /// Keeps the first `ranks` the largest that it has been given, in falling order.
  ACERLAB_HD void rank(float chance, int ranks = Size) {
    for (int i = 0; i < ranks; ++i) {
      const float held = of[i];
      of[i] = chance > held ? chance : held;
      chance = chance > held ? held : chance;
    }
  }
};

/// The belief that the user wants a value, dontcare, or has said nothing of the slot (kNone).
struct Guess {
  Item item;
  float belief;
};

/// A slot's two likeliest entries other than NONE. Where there are fewer, the first values stand in at belief
/// 0.
struct Leaders {
  Guess first, second;
  float none;
};

/// The most values that one n-best list can state: each hypothesis its own items, and one that it affirms.
inline constexpr int kMostEvidence = kRanks * (kUserItems + 1);

/// What the system has said and been asked so far. It is kept only for a per-slot belief.
struct History {
  int turns = 0;
  int repeats = 0;        ///< the acts that were the same as the one before
  bool repeated = false;  ///< whether the last was
  int venue = kNone;      ///< the last that was offered
  Bits told = 0;          ///< the slots that have been stated of it
  SystemAct said{System::kBye};
  List<float, kMaxSlots> most_requested;
  List<int, kMaxSlots> times_asked;
};

struct Belief {
  /// Under noise, the tracker keeps two guesses an informable slot and this many more.
  static constexpr int kSpareGuesses = 24;

  ACERLAB_HD static int most_guesses(const Tables& tables) {
    const int room = 2 * tables.informable + kSpareGuesses;
    return room < tables.goal_cells ? room : tables.goal_cells;
  }

  Chances<kMethods> method;
  Chances<kDiscourses> discourse;
  System last_act = System::kHello;
  int last_asked = kNoSlot;  ///< the slot of that act, if it was a request, a confirm or a select
  User heard_first = User::kNull, heard_second = User::kNull;  ///< the types that led the last n-best list

  // The tracker derives these each turn.
  Method mode = kByConstraints;
  Bits wanted = 0;              ///< the slots that the user has probably asked for
  Bits one_value = 0;           ///< the slots with a value, or dontcare, above zero
  Bits two_values = 0;          ///< and those with a second
  bool name_is_likely = false;  ///< a name beats NONE
  Matches matches;              ///< of all the accepted values

  bool alternatives_asked = false;  ///< since the last `inform_alternatives`
  int last_offered = kNone;
  List<int, kMaxTurns> offered;  ///< the venues since the last `name=none`

  Items accepted;  ///< the search slots whose value counts as known, the likeliest first
  List<float, kMaxSlots> requested;
  List<Guess, 2 * kMaxSlots + kSpareGuesses + kMostEvidence>
      guesses;  ///< all that are not zero, in the order of their cells
  History history;

  ACERLAB_HD bool polite() const { return discourse[kThanks] > 0.5F || discourse[kAcks] > 0.5F; }

  /// The leaders of the slot whose guesses start at `next`, which moves on to the next slot's.
  ACERLAB_HD Leaders scan_slot(int& next) const {
    const int slot = guesses[next].item.slot;
    Leaders leaders{{{slot, kNone}, 0}, {{slot, kNone}, 0}, 0};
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

  /// Of an informable slot.
  ACERLAB_HD int first_guess(int slot) const {
    int next = slot;  // every earlier slot has a guess
    while (guesses[next].item.slot != slot) ++next;
    return next;
  }

  ACERLAB_CALLED Leaders leaders(int slot) const {
    int next = first_guess(slot);
    return scan_slot(next);
  }
};

/// A compact belief gives a slot its largest few probabilities of values, then those of NONE and dontcare.
inline constexpr int kCompactValues = 3;
inline constexpr int kCompactCells = kCompactValues + 2;

/// The compact cells of the slot whose guesses start at `next`, which moves on to the next slot's.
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
