// Actions as the whole numbers of a Gymnasium `Discrete` space.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rl/environment.h"

namespace acerlab::python {

/// The summary actions come in their order, and one that takes a payload has a number for each.
class Numbering {
 public:
  explicit Numbering(const rl::Spaces& spaces);

  /// The number of each summary action's empty payload, and then how many numbers there are. This and all
  /// below are an InputError if they pass 63 bits.
  const std::vector<std::int64_t>& firsts() const;
  std::int64_t size() const { return firsts().back(); }

  std::int64_t number(rl::Action action) const;
  /// An InputError if there is no such.
  rl::Action action(std::int64_t number) const;

  /// The mask of the summary actions, from that itself or from one of all the numbers.
  std::vector<float> summary_mask(std::span<const bool> mask) const;

 private:
  std::vector<std::int64_t> firsts_;  // empty if there are too many
};

}  // namespace acerlab::python
