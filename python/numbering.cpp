#include "python/numbering.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "engine/error.h"

namespace acerlab::python {

Numbering::Numbering(const rl::Spaces& spaces) : firsts_{0} {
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

const std::vector<std::int64_t>& Numbering::firsts() const {
  if (firsts_.empty())
    throw InputError("there are too many master actions to number in 63 bits; use summary actions");
  return firsts_;
}

std::int64_t Numbering::number(rl::Action action) const {
  return firsts()[action.summary] + static_cast<std::int64_t>(action.payload);
}

rl::Action Numbering::action(std::int64_t number) const {
  if (number < 0 || number >= size())
    throw InputError(fmt::format("there is no action {}; give one from 0 to {}", number, size() - 1));
  const auto first = std::ranges::upper_bound(firsts_, number) - 1;
  return {static_cast<int>(first - firsts_.begin()), static_cast<std::uint64_t>(number - *first)};
}

std::vector<float> Numbering::summary_mask(std::span<const bool> mask) const {
  const auto summaries = std::ssize(firsts()) - 1;
  if (std::ssize(mask) != summaries && std::ssize(mask) != size()) {
    throw InputError(
        fmt::format("the mask has {} entries; give {}{}", mask.size(), size(),
                    size() == summaries ? "" : fmt::format(", or {} for the summary actions", summaries)));
  }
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

}  // namespace acerlab::python
