// The user behaviour, error model and action masking of each environment. The first six are those of
// Casanueva et al. (2017).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/model/settings.h"
#include "sim/rules/tables.h"

namespace acerlab::sim {

struct Conditions {
  bool masks;
  std::vector<Range> habits;  ///< the range of each user behaviour's probability, indexed by Habit
  std::optional<NoiseTable> noise;
  std::optional<Recogniser> recogniser;

  bool has_errors() const { return noise || recogniser; }
};

/// Throws InputError for a setting out of range.
Conditions conditions_of(const Settings& settings);

/// Returns, for each word, a distribution over the indices of up to six words that it can be misheard as: the
/// nearest by edit distance, with nearer ones likelier. In a long list, only words that are close in
/// alphabetical order are compared.
std::vector<Categorical> neighbours(const std::vector<std::string>& words);

}  // namespace acerlab::sim
