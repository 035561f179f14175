// Policies that do not learn.
#pragma once

namespace acerlab::sim {

/// Both take summary actions, whatever the settings.
enum class Baseline {
  kHandcrafted,
  kRandom,  ///< uniform over the allowed actions
};

}  // namespace acerlab::sim
