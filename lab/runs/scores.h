// How policies did on test dialogues.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

#include "lab/settings/value.h"
#include "rl/diagnostics.h"
#include "rl/evaluation.h"
#include "sim/simulator.h"

namespace acerlab::lab {

struct SeedScore {
  std::uint64_t seed = 0;
  sim::Score score;
};
using Scores = std::vector<SeedScore>;
using SeedDiagnostics = std::map<std::uint64_t, rl::Diagnostics>;

inline Scores scores_of(const std::vector<std::uint64_t>& seeds,
                        const std::vector<rl::Evaluation>& evaluations) {
  Scores scores;
  for (const rl::Evaluation& evaluation : evaluations)
    scores.push_back(
        {seeds.at(scores.size()),
         {widen(evaluation.success.mean), widen(evaluation.reward.mean), widen(evaluation.turns.mean)}});
  return scores;
}

/// Over the seeds. NaN if there is none.
inline sim::Score mean(const Scores& scores) {
  sim::Score sum;
  for (const auto& [seed, score] : scores)
    sum = {sum.success + score.success, sum.reward + score.reward, sum.turns + score.turns};
  const double count = scores.empty() ? NAN : static_cast<double>(scores.size());
  return {sum.success / count, sum.reward / count, sum.turns / count};
}

}  // namespace acerlab::lab
