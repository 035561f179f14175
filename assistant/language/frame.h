// A frame is a parsed user utterance. Unlike a UserAct (sim/rules/acts.h), which is what the belief tracker
// takes, it can constrain a slot (a table column) to a set of values.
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
/// The operators in dialogue act notation, indexed by Relation.
inline constexpr std::array<std::string_view, 6> kRelationSigns{"=", "!=", "<", "<=", ">", ">="};

Relation opposite(Relation relation);

/// A constraint such as `area=north|east` or `price<100`. A missing table cell satisfies no condition.
struct Condition {
  static Condition of(Item item) { return {item.slot, {item.value}}; }
  /// Builds a numeric condition. For = and !=, a number that is one of the slot's values is stored as that
  /// value.
  static Condition on_number(const Vocabulary& vocabulary, int slot, Relation relation, double number);

  bool is_bound() const { return relation >= Relation::kBelow; }
  /// Returns whether the condition is exactly `slot=value`. The value may be kNone or kDontcare.
  bool is(int value) const { return single() == value; }
  std::optional<int> single() const;
  /// Adds the alternatives of `other`.
  void widen(const Condition& other);
  bool operator==(const Condition&) const = default;

  int slot;                 ///< a slot index, or a negative pseudo-slot such as kNotName
  std::vector<int> values;  ///< alternative values, as indices into the slot's vocabulary
  Relation relation = Relation::kIs;
  std::vector<double> numbers;       ///< further alternatives, or the single limit of a comparison
  std::vector<std::string> unknown;  ///< further alternatives, which no row has
};

/// An act that the conversation carries out itself, since no policy has an input for it.
struct Aside {
  /// The last four ask for a row with less or more of `slot` than the one on offer, or with the least or
  /// most.
  enum Kind { kNone, kRestart, kCount, kLess, kMore, kLeast, kMost } kind = kNone;
  int slot = kNoSlot;

  bool operator==(const Aside&) const = default;
};
inline constexpr std::array<std::string_view, 7> kAsideNames{"",     "restart", "count", "less",
                                                             "more", "least",   "most"};

struct Frame {
  User type = User::kNull;
  std::vector<Condition> conditions;
  Aside aside;
};

/// Returns whether a slot's table cells are lists of values.
bool holds_lists(const Model& model, int slot);

/// Returns the value that means `truth` in a yes/no search slot, or kNone for any other slot.
int truth_value(const Model& model, int slot, bool truth);

/// Parses text such as "1,200" or "£45". Returns nullopt if it is no number, or its unit is not the scale's.
/// A scale with a clock takes a time or a date instead.
std::optional<double> number_in(std::string_view text, const Scale& scale = {});

/// Formats a number with its unit, or as a time or a date.
std::string number_text(double number, const Scale& scale);

/// Formats conditions in dialogue act notation, which `parse_frame` (notation.h) reads back.
std::string text_of(const Vocabulary& vocabulary, std::span<const Condition> conditions);
std::string text_of(const Vocabulary& vocabulary, const Frame& frame);

/// Converts a frame to a UserAct. Throws InputError for a set of values, or anything the tracker cannot take.
UserAct plain_act(const Model& model, const Frame& frame);

}  // namespace acerlab::assistant
