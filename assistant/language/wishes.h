// A wish is a constraint that allows a set of values, such as "north or east". The belief tracker treats it
// as one more value of its slot (column), which matches a set of rows. A frame (frame.h) is a parsed
// utterance.
#pragma once

#include <vector>

#include "assistant/language/frame.h"
#include "sim/rules/belief.h"

namespace acerlab::assistant {

/// Returns the frame in the form that `Wishes` expects: a denial becomes `!=`, a rejected name makes it a
/// request for alternatives, and "not available" is dropped. Throws InputError if the tracker cannot take it.
Frame normalised(const Model& model, Frame frame);

class Wishes {
 public:
  /// The model must outlive this.
  explicit Wishes(const Model& model) : model_(&model) {}

  /// Converts a normalised frame that answers `question` to an act. A condition replaces the slot's accepted
  /// constraint, except that an exclusion, the other end of a range or another list item narrows it.
  UserAct act_of(const Frame& frame, const Belief& belief, const SystemAct& question);
  /// Returns whether the wishes of one more n-best list could exceed the capacity.
  bool full() const { return std::ssize(wishes_) + kMostEvidence > kMostWishes; }

  /// Returns the value, or else the wish, that stands for conditions on one search slot.
  Item item_of(const std::vector<Condition>& conditions);
  /// Returns the conditions that an item stands for, whether it is a wish or a plain value.
  std::vector<Condition> conditions(Item item) const;
  /// Returns one bitset of matching rows per wish, in the layout of Tables::wish_rows.
  const std::vector<Bits>& rows() const { return rows_; }

 private:
  const Model* model_;
  std::vector<std::vector<Condition>> wishes_;
  std::vector<Bits> rows_;
};

}  // namespace acerlab::assistant
