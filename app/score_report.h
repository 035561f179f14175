// Formats test scores as tables and as JSON. The handcrafted policy is the rule-based baseline.
#pragma once

#include <string>
#include <vector>

#include "app/command.h"
#include "lab/runs/evaluate.h"

namespace acerlab::app {

Json to_json(const lab::Score& score);
/// Returns the mean scores, the `handcrafted_*` scores, and a `seeds` array with one object per seed.
Json to_json(const lab::Scores& scores, const lab::Score& handcrafted);

/// Returns a count of environment steps as an integer, or null if it is unknown (NaN).
Json steps_json(double steps);

struct ScoreRow {
  std::string label;
  lab::Score score;
  std::string note;
};
std::string score_table(const std::vector<ScoreRow>& rows);

/// Returns a table with one row per seed and its optional note, then their mean and the handcrafted policy.
/// If there are many seeds, only the best and the worst are shown.
std::string comparison(const lab::Scores& scores, const std::vector<std::string>& notes,
                       const lab::Score& handcrafted, const sim::Settings& task);

/// Adds statistics on the system's answers, failure causes, action counts and the first dialogue.
void add_details(Report& report, const lab::Evaluation& test);
/// Adds notes on which seeds the mean leaves out, and on whether the run is unfinished.
void add_coverage(Report& report, const lab::Coverage& coverage);

}  // namespace acerlab::app
