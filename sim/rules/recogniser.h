// The statistics of a speech recogniser, from which real_errors.h draws n-best lists. They can be fitted to
// the logs of real calls, and docs/errors.md explains each.
#pragma once

#include <array>

#include "sim/rules/acts.h"

namespace acerlab::sim {

/// Returns an index with a chance in proportion to its weight. Some weight must be positive.
template <std::size_t kSize>
ACERLAB_HD int pick(const std::array<float, kSize>& weights, Rng& rng) {
  float total = 0;
  for (const float weight : weights) total += weight;
  float left = rng.uniform() * total;
  int picked = 0;
  for (int i = 0; i < static_cast<int>(kSize) && left >= 0; ++i) {
    if (weights[i] > 0) left -= weights[picked = i];
  }
  return picked;
}

/// The quantiles of a number from 0 to 1, at evenly spaced probabilities.
using Quantiles = std::array<float, 21>;

ACERLAB_HD inline float draw(const Quantiles& quantiles, Rng& rng) {
  const int below = rng.below(static_cast<int>(quantiles.size()) - 1);
  return quantiles[below] + rng.uniform() * (quantiles[below + 1] - quantiles[below]);
}

/// A number for each type of the user's act.
using ByType = std::array<float, kUserActTypes>;

/// How an entry that is wrong differs from the truth. Each chance applies if those before it did not, and if
/// the true act allows it.
struct Confusions {
  ByType nothing;     ///< the entry is `null()`, by the true type
  float fewer_items;  ///< it lacks one of the items
  float other_value;  ///< one value is mistaken for another
  float extra_item;
  float other_type;  ///< it has the same items under another type
  ByType types;      ///< the weights of that type, or of the type of an unrelated act, which is what remains
  float dontcare;    ///< the share of unrelated informs that are a dontcare without a slot
};

struct Recogniser {
  float error_rate;  ///< how often the first entry was wrong in the logs, by which another rate is scaled
  ByType wrong;      ///< the chance that the first entry is wrong, by the true type
  float after_error, after_none;  ///< factors on that chance, by whether the turn before was misheard
  std::array<float, kRanks>
      ranks;  ///< after such an error, the weights of the truth being second to fifth, or missing
  Confusions first, later;
  Quantiles score_if_right, score_if_listed, score_if_missing;  ///< the first entry's confidence
  Quantiles share_if_true, share_if_false;  ///< a later entry's share of the confidence that is left
};

}  // namespace acerlab::sim
