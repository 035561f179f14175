// Tests saved policies on a world (docs/worlds.md).
#pragma once

#include <vector>

#include "lab/runs/hardware.h"
#include "lab/runs/saved_policies.h"

namespace acerlab::lab {

struct WorldEvaluation {
  Hardware hardware;
  Scores scores;                             ///< one for each policy
  std::vector<std::vector<Score>> episodes;  ///< [policies, episodes]
};

Options world_evaluation_options();

/// Plays greedy test episodes on the header that the setting `world` names, by default with the constants of
/// the policies' run. Throws InputError for bad input, and std::runtime_error if `should_stop` returns true.
WorldEvaluation evaluate_on_world(const std::vector<SavedPolicy>& policies, const Settings& settings,
                                  const Callbacks& callbacks = {});

}  // namespace acerlab::lab
