// Selects which of a run's saved policies are comparable, and loads one into memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "lab/runs/run_folder.h"
#include "rl/policy.h"
#include "sim/domains/domain.h"

namespace acerlab::lab {

/// The seeds that a run's mean score includes: those that have trained longest without diverging. If all have
/// diverged, it includes the last good policy of each.
struct Coverage {
  struct LeftOut {
    std::uint64_t seed;
    std::string reason;  ///< such as "diverged"
  };

  static Coverage of(const RunFolder& folder);
  /// Returns notes for the user on seeds that were left out, and on an unfinished or diverged run.
  std::vector<std::string> remarks() const;

  std::vector<std::uint64_t> seeds;
  std::vector<LeftOut> left_out;
  int trained = 0;  ///< how long each policy was trained, in `unit`; 0 if it was not recorded
  int planned = 0;
  bool diverged = false;  ///< whether every seed has diverged
  std::string unit;       ///< the unit of `trained` and `planned`, such as "step"
};

/// One seed's policy and its run's settings, in memory. Later changes to the folder do not affect it.
struct SavedPolicy {
  /// Loads the latest (or `best`) policy of the `seed` in `given`, by default the first seed in Coverage.
  SavedPolicy(const RunFolder& run, const Settings& given);

  rl::Policy laid_out(const rl::Spaces& spaces) const { return rl::laid_out(policy, spaces, path); }

  std::uint64_t seed;
  std::filesystem::path path;  ///< the file that it was read from
  rl::Policy policy;
  Settings settings;
  std::vector<sim::Domain> domains;  ///< the run's tables, if its task has any
  float reward_scale;                ///< the ratio of the policy's Q-values to unscaled returns
};

}  // namespace acerlab::lab
