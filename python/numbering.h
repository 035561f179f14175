// Numbers actions for a Gymnasium `Discrete` space. An action is a summary action, such as "inform", and for
// some of those a payload: a bit mask of the slots to state.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "engine/error.h"
#include "rl/environment.h"

namespace acerlab::python {

/// Summary actions are numbered in order, and one that takes a payload gets one number per payload.
class Numbering {
 public:
  explicit Numbering(const rl::Spaces& spaces) : firsts_{0} {
    for (const bool has_payload : spaces.has_payload) {
      const std::uint64_t next =
          firsts_.back() + (std::uint64_t{1} << (has_payload ? spaces.payload_slots.size() : 0));
      if (next > std::numeric_limits<std::int64_t>::max()) {
        firsts_.clear();
        return;
      }
      firsts_.push_back(static_cast<std::int64_t>(next));
    }
  }

  /// Returns the first number of each summary action, followed by the total count. This and the methods below
  /// throw InputError if the numbers need more than 63 bits.
  const std::vector<std::int64_t>& firsts() const {
    if (firsts_.empty())
      throw InputError("there are too many master actions to number in 63 bits; use summary actions");
    return firsts_;
  }

  std::int64_t size() const { return firsts().back(); }

  std::int64_t number(rl::Action action) const {
    return firsts()[action.summary] + static_cast<std::int64_t>(action.payload);
  }

  /// Throws InputError if `number` is out of range.
  rl::Action action(std::int64_t number) const {
    if (number < 0 || number >= size())
      throw InputError("there is no action {}; give one from 0 to {}", number, size() - 1);
    const auto first = std::ranges::upper_bound(firsts_, number) - 1;
    return {static_cast<int>(first - firsts_.begin()), static_cast<std::uint64_t>(number - *first)};
  }

  /// Returns the mask of the summary actions, given either that mask or one entry per action number.
  std::vector<float> summary_mask(std::span<const bool> mask) const {
    const auto summaries = std::ssize(firsts()) - 1;
    if (std::ssize(mask) != summaries && std::ssize(mask) != size())
      throw InputError("the mask has {} entries; give {}{}", mask.size(), size(),
                       size() == summaries ? "" : fmt::format(", or {} for the summary actions", summaries));
    if (std::ranges::count(mask, true) == 0) throw InputError("the mask allows no action");
    if (std::ssize(mask) == summaries) return {mask.begin(), mask.end()};

    std::vector<float> allowed;
    for (int summary = 0; summary < summaries; ++summary) {
      const auto payloads = mask.subspan(firsts_[summary], firsts_[summary + 1] - firsts_[summary]);
      if (std::ranges::adjacent_find(payloads, std::not_equal_to()) != payloads.end())
        throw InputError("the mask allows only some payloads of a summary action; allow all of them or none");
      allowed.push_back(payloads.front() ? 1 : 0);
    }
    return allowed;
  }

 private:
  std::vector<std::int64_t> firsts_;  // empty if the numbers overflow 63 bits
};

}  // namespace acerlab::python
