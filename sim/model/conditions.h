// The benchmark's six environments (Casanueva et al. 2017): their users, their noise and their masks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/model/settings.h"
#include "sim/rules/tables.h"

namespace acerlab::sim {

struct Conditions {
  bool masks;
  std::vector<Range> habits;  ///< by Habit
  std::optional<NoiseTable> noise;
};

/// Throws InputError for a setting out of range.
Conditions conditions_of(const Settings& settings);

/// For each word, the six others that it can be misheard as: the nearest in spelling, and the nearer the
/// likelier. A choice's value is the other word's index. In a long list, only those that are close in
/// alphabetical order are compared.
std::vector<Lottery> neighbours(const std::vector<std::string>& words);

}  // namespace acerlab::sim
