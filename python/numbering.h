// Actions as the whole numbers of a Gymnasium `Discrete` space.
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

/// The summary actions come in their order, and one that takes a payload has a number for each.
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

  /// The number of each summary action's empty payload, and then how many numbers there are. This and all
  /// below are an InputError if they pass 63 bits.
  const std::vector<std::int64_t>& firsts() const {
    if (firsts_.empty())
      throw InputError("there are too many master actions to number in 63 bits; use summary actions");
    return firsts_;
  }

  std::int64_t size() const { return firsts().back(); }

  std::int64_t number(rl::Action action) const {
    return firsts()[action.summary] + static_cast<std::int64_t>(action.payload);
  }

  /// An InputError if there is no such.
  rl::Action action(std::int64_t number) const {
    if (number < 0 || number >= size())
      throw InputError("there is no action {}; give one from 0 to {}", number, size() - 1);
    const auto first = std::ranges::upper_bound(firsts_, number) - 1;
    return {static_cast<int>(first - firsts_.begin()), static_cast<std::uint64_t>(number - *first)};
  }

  /// The mask of the summary actions, from that itself or from one of all the numbers.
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
  std::vector<std::int64_t> firsts_;  // empty if there are too many
};

}  // namespace acerlab::python
