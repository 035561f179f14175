// Dialogue acts: utterances as data, such as `inform(food=thai)`, with slots and values encoded as integers.
// A slot is a column of the domain's table, and a venue is a row. See docs/glossary.md.
#pragma once

#include "sim/rules/list.h"

namespace acerlab::sim {

inline constexpr int kMaxSlots = kBitsInWord;
inline constexpr int kMaxTurns = 25;

// Slots are numbered from 0, starting with those that users can state. Item::slot may also be one of these.
inline constexpr int kNoSlot = -1;    ///< as in `inform(=dontcare)`
inline constexpr int kTypeSlot = -2;  ///< `type=restaurant`
inline constexpr int kNotName = -3;   ///< `name!=`, followed by a venue

// A slot's values are numbered from 0. The special values sort after them, as they do in the observation.
inline constexpr int kMaxValues = 1 << 22;
inline constexpr int kNone = kMaxValues;
inline constexpr int kDontcare = kMaxValues + 1;
inline constexpr int kNotAvailable = kMaxValues + 2;

/// The highest value numbers are reserved for wishes: sets of values from real users, like "north or east".
inline constexpr int kMostWishes = 1 << 12;
inline constexpr int kFirstWish = kMaxValues - kMostWishes;
ACERLAB_HD constexpr bool is_wish(int value) { return value >= kFirstWish && value < kMaxValues; }

/// `slot=value`, or a bare slot if the value is kNone. A venue is a value of the name slot.
struct Item {
  int slot : 8;
  int value : 24;

  ACERLAB_HD bool operator==(const Item& other) const { return slot == other.slot && value == other.value; }
};

using Items = List<Item, kMaxSlots>;

template <class Type, int Capacity>
struct Act {
  Type type;
  List<Item, Capacity> items;

  /// Ignores the order of the items.
  ACERLAB_HD bool operator==(const Act& other) const {
    return type == other.type && items.size() == other.items.size() && has_items_of(other);
  }

  /// Returns whether both acts hold the same items in any order. They must have equally many items.
  ACERLAB_NOINLINE bool has_items_of(const Act& other) const {
    for (int i = 0; i < items.size(); ++i) {
      if (items[i] == other.items[i]) continue;
      if (!other.items.contains(items[i]) || !items.contains(other.items[i])) return false;
    }
    return true;
  }

  /// Returns the value of the first item with this slot, or kNone.
  ACERLAB_HD int value_of(int slot) const {
    for (const Item item : items) {
      if (item.slot == slot) return item.value;
    }
    return kNone;
  }

  /// Returns the set of slots that the items mention, without the negative pseudo-slots.
  ACERLAB_HD Bits slots() const {
    Bits mentioned = 0;
    for (const Item item : items) mentioned |= item.slot >= 0 ? bit(item.slot) : 0;
    return mentioned;
  }
};

enum class User : int {
  kHello,
  kThankyou,
  kAck,
  kBye,
  kInform,
  kRequest,
  kReqalts,
  kReqmore,
  kConfirm,
  kAffirm,
  kNegate,
  kDeny,
  kRepeat,
  kNull,
};
inline constexpr int kUserActTypes = static_cast<int>(User::kNull) + 1;

inline constexpr int kUserItems = 8;  ///< the maximum number of items in one user act
using UserAct = Act<User, kUserItems>;

template <class... Item>
ACERLAB_HD UserAct say(User type, Item... items) {
  UserAct act{type};
  (act.items.push(items), ...);
  return act;
}

enum class System : int {
  kHello,
  kRequest,
  kConfirm,
  kSelect,
  kReqmore,
  kBye,
  kOffer,     ///< an inform that names a venue
  kNoMatch,   ///< an inform with `name=none`, which is implied and not stored as an item
  kNoMore,    ///< "no other venue": `name=none`, plus a kNotName item per venue that does match
  kReprompt,  ///< "I did not catch that"
  kCount,     ///< how many venues have the values of its items
};
/// The observation shows only these types, since the others are interjections.
inline constexpr int kSystemActTypes = static_cast<int>(System::kNoMore) + 1;

/// After an interjection, the user is still answering the act before it.
ACERLAB_HD inline bool is_interjection(System type) { return type > System::kNoMore; }

using SystemAct = Act<System, kMaxSlots>;

/// Returns whether `act` asks which of several venues with the same name the user means.
ACERLAB_HD inline bool asks_which(const SystemAct& act, int name_slot) {
  return act.type == System::kSelect && act.items[0].slot == name_slot;
}

/// One entry of an n-best list. A list has up to kRanks acts, plus `null()` with the remaining confidence.
struct Hypothesis {
  UserAct act;
  float confidence;
};
inline constexpr int kRanks = 5;
using NBest = List<Hypothesis, kRanks + 1>;

}  // namespace acerlab::sim
