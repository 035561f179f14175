// The first release's names for types that have been renamed. New code uses the names on the right.
#pragma once

#include <functional>
#include <span>

#include "kernels/episode.h"

namespace acerlab::rl {

using Casting = struct EpisodeKeys;
using Cohort = class LearnerGroup;
using Member = struct LearnerSettings;
using Practice = struct TrainingHooks;
using Witness = std::function<void(int, int, std::span<const kernels::Action>)>;  // EpisodeCallback

struct StepResult;

namespace compat {

struct WorldAliases {
  using Sight = StepResult;
};

}  // namespace compat
}  // namespace acerlab::rl
