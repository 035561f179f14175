// The scores of policies on test episodes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "lab/settings/value.h"
#include "rl/diagnostics.h"
#include "rl/trainer.h"

namespace acerlab::lab {

using rl::Score;

struct SeedScore {
  std::uint64_t seed = 0;
  Score score;
};
using Scores = std::vector<SeedScore>;

/// One evaluation of one seed during its training.
struct Snapshot {
  int played = 0;  ///< the episode or step count at which it was scheduled
  Score score;
  rl::Counters counters;
  std::optional<rl::Diagnostics> diagnostics;  ///< means over the updates since the previous snapshot
};
using SeedSnapshots = std::map<std::uint64_t, Snapshot>;

inline Scores scores_in(const SeedSnapshots& snapshots) {
  Scores scores;
  for (const auto& [seed, snapshot] : snapshots) scores.push_back({seed, snapshot.score});
  return scores;
}

inline int mean_episodes(const SeedSnapshots& snapshots) {
  std::size_t sum = 0;
  for (const auto& [seed, snapshot] : snapshots) sum += snapshot.counters.episodes;
  return static_cast<int>(sum / snapshots.size());
}

inline double mean_steps(const SeedSnapshots& snapshots) {
  double sum = 0;
  for (const auto& [seed, snapshot] : snapshots) sum += snapshot.counters.steps;
  return std::round(sum / static_cast<double>(snapshots.size()));
}

inline Scores scores_of(const std::vector<std::uint64_t>& seeds,
                        const std::vector<rl::Evaluation>& evaluations) {
  Scores scores;
  for (const rl::Evaluation& evaluation : evaluations)
    scores.push_back(
        {seeds.at(scores.size()),
         {widen(evaluation.success.mean), widen(evaluation.reward.mean), widen(evaluation.turns.mean)}});
  return scores;
}

/// Returns the mean over the seeds, or NaN if there are none.
inline Score mean(const Scores& scores) {
  std::vector<Score> all;
  for (const auto& [seed, score] : scores) all.push_back(score);
  return rl::mean(all);
}

}  // namespace acerlab::lab
