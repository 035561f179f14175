// How policies did on test dialogues, and how that is shown.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "app/json.h"
#include "rl/evaluation.h"
#include "sim/simulator.h"

namespace acerlab::app {

struct SeedScore {
  std::uint64_t seed = 0;
  sim::Score score;
};
using Scores = std::vector<SeedScore>;

/// By its shortest decimal, so that 197 in 200 is 0.985 and not 0.98500001.
double widen(float number);

Scores scores_of(const std::vector<std::uint64_t>& seeds, const std::vector<rl::Evaluation>& evaluations);

/// Over the seeds. NaN if there is none.
sim::Score mean(const Scores& scores);

/// The handcrafted policy's mean over the test dialogues of each of `seeds`.
sim::Score handcrafted_score(const sim::Simulator& simulator, const std::vector<std::uint64_t>& seeds,
                             int dialogues);

/// `success`, `reward` and `turns`.
Json to_json(const sim::Score& score);
/// Those of the mean, then `handcrafted_success` and the like, and `seeds` with an object each.
Json to_json(const Scores& scores, const sim::Score& handcrafted);

struct ScoreRow {
  std::string label;
  sim::Score score;
  std::string note;
};
std::string score_table(const std::vector<ScoreRow>& rows);

/// A row a seed with its note, if there are notes, then their mean and the handcrafted policy. Of many seeds
/// only the best and the worst are shown.
std::string comparison(const Scores& scores, const std::vector<std::string>& notes,
                       const sim::Score& handcrafted, const sim::Settings& task);

/// The first test dialogue of `seed`, under a heading.
std::string sample_dialogue(const sim::Simulator& simulator, const rl::Policy& policy, std::uint64_t seed);
std::string sample_dialogue(const sim::Transcript& transcript);

/// Such as "restaurants, env 1: 268 belief cells, 1,035 master actions".
std::string describe_task(const sim::Domain& domain, const sim::Settings& settings, const rl::Spaces& spaces);

}  // namespace acerlab::app
