// What a user says, before the tracker takes it in. Unlike a UserAct, it can constrain a slot to a set of
// values.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assistant/sim_names.h"
#include "sim/model/model.h"

namespace acerlab::assistant {

enum class Relation { kIs, kIsNot, kBelow, kAtMost, kAbove, kAtLeast };
/// By Relation, as acts write them.
inline constexpr std::array<std::string_view, 6> kRelationSigns{"=", "!=", "<", "<=", ">", ">="};

Relation opposite(Relation relation);

/// Such as `area=north|east` or `price<100`. A missing cell meets none.
struct Condition {
  static Condition of(Item item) { return {item.slot, {item.value}}; }
  /// A number that is one of the slot's values becomes that value.
  static Condition on_number(const Vocabulary& vocabulary, int slot, Relation relation, double number);

  bool is_bound() const { return relation >= Relation::kBelow; }
  /// Whether it only says that the slot has this value, which may be kNone or kDontcare too.
  bool is(int value) const { return single() == value; }
  std::optional<int> single() const;
  /// Makes the other's values and numbers alternatives to its own.
  void widen(const Condition& other);
  bool operator==(const Condition&) const = default;

  int slot;                 ///< as in an Item
  std::vector<int> values;  ///< of which any will do
  Relation relation = Relation::kIs;
  std::vector<double> numbers;  ///< more such, or the one that bounds the slot
};

/// A dialogue act whose items are conditions.
struct Frame {
  User type = User::kNull;
  std::vector<Condition> conditions;
};

/// Whether a slot's cells hold several values.
bool holds_lists(const Model& model, int slot);

/// How a search slot of two values spells yes or no, or kNone if it does not.
int truth_value(const Model& model, int slot, bool truth);

/// The number that text such as "1,200" or "£45" gives, unless it has another unit than the scale's.
std::optional<double> number_in(std::string_view text, const Scale& scale = {});

/// As the items of an act, which `parse_frame` reads back.
std::string text_of(const Vocabulary& vocabulary, std::span<const Condition> conditions);
std::string text_of(const Vocabulary& vocabulary, const Frame& frame);

/// An InputError if the frame has a set of values, or else more than the tracker could take in.
UserAct plain_act(const Model& model, const Frame& frame);

}  // namespace acerlab::assistant
