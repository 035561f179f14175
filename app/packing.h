// A study's seeds, packed into the populations that train together.
#pragma once

#include <vector>

#include "app/study.h"

namespace acerlab::app {

struct Pack {
  struct Seat {
    const Variant* variant;
    Config config;  ///< with one seed
  };

  const Config& shared() const { return seats.front().config; }
  std::vector<rl::Member> members() const;

  std::vector<Seat> seats;
  bool for_gpu = false;
};

/// For a GPU, seeds whose settings differ only in their scalars share packs of up to `most`. On the CPU, as
/// with a `most` of 0, nothing is gained by that, and each is its own. The study must outlive the result.
std::vector<Pack> pack(const Study& study, int most);

}  // namespace acerlab::app
