// The policies in a run's folder: which of them can be compared, and one of them as a value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "lab/runs/run_folder.h"
#include "rl/policy.h"

namespace acerlab::lab {

/// The seeds that a mean over a run covers: those that have trained longest, and have not diverged. If all
/// have diverged, it covers the last good policy of each.
struct Coverage {
  struct LeftOut {
    std::uint64_t seed;
    std::string reason;  ///< such as "diverged"
  };

  static Coverage of(const RunFolder& folder);
  /// Sentences on whatever a reader of the mean would not assume.
  std::vector<std::string> remarks() const;

  std::vector<std::uint64_t> seeds;
  std::vector<LeftOut> left_out;
  int trained = 0;  ///< the training behind each of the policies, or 0 if they do not say
  int planned = 0;
  bool diverged = false;  ///< whether every seed has
  std::string unit;       ///< as in Config
};

/// One seed's policy, with its run's settings. Nothing that happens to the run afterwards changes it.
struct SavedPolicy {
  /// That of the setting `seed`, or else the first that the run's mean covers. It takes the switch `best`
  /// too.
  SavedPolicy(const RunFolder& run, const Settings& given);

  rl::Policy laid_out(const rl::Spaces& spaces) const { return rl::laid_out(policy, spaces, path); }

  std::uint64_t seed;
  std::filesystem::path path;  ///< that it was read from
  rl::Policy policy;
  Settings settings;
  float reward_scale;  ///< the factor by which its Q exceeds the rewards
};

}  // namespace acerlab::lab
