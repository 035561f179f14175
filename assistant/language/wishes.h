// Sets of values, as the tracker takes them: each is one more value of its slot, and stands for the rows that
// meet it.
#pragma once

#include <vector>

#include "assistant/language/frame.h"
#include "sim/rules/belief.h"

namespace acerlab::assistant {

/// The frame in the one form that `Wishes` takes. A denial becomes `!=`, a refused name asks for another
/// venue, and what is not available is left out. An InputError if it says what the tracker cannot take in.
Frame normalised(const Model& model, Frame frame);

/// The wishes of one conversation.
class Wishes {
 public:
  /// The model must outlive this.
  explicit Wishes(const Model& model) : model_(&model) {}

  /// Of a normalised frame. What it says of a slot takes the place of the accepted value, except that an
  /// exclusion, the other end of a range, or one more item of a list narrows that. `question` is what the
  /// user was answering.
  UserAct act_of(const Frame& frame, const Belief& belief, const SystemAct& question);
  /// Whether it has no room for another n-best list.
  bool full() const { return std::ssize(wishes_) + kMostEvidence > kMostWishes; }

  /// All that must hold for an item, be it a wish or not.
  std::vector<Condition> conditions(Item item) const;
  /// For Tables::wish_rows.
  const std::vector<Bits>& rows() const { return rows_; }

 private:
  Item item_of(const std::vector<Condition>& conditions);

  const Model* model_;
  std::vector<std::vector<Condition>> wishes_;
  std::vector<Bits> rows_;
};

}  // namespace acerlab::assistant
