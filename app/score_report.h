// Test scores as tables and as JSON.
#pragma once

#include <string>
#include <vector>

#include "app/command.h"
#include "lab/runs/evaluate.h"

namespace acerlab::app {

/// `success`, `reward` and `turns`.
Json to_json(const lab::Score& score);
/// Those of the mean, then `handcrafted_success` and the like, and `seeds` with an object each.
Json to_json(const lab::Scores& scores, const lab::Score& handcrafted);

struct ScoreRow {
  std::string label;
  lab::Score score;
  std::string note;
};
std::string score_table(const std::vector<ScoreRow>& rows);

/// A row a seed with its note, if there are notes, then their mean and the handcrafted policy. Of many seeds
/// only the best and the worst are shown.
std::string comparison(const lab::Scores& scores, const std::vector<std::string>& notes,
                       const lab::Score& handcrafted, const sim::Settings& task);

/// Adds the slots stated, the causes of failure, the counts of the actions, and the first dialogue.
void add_details(Report& report, const lab::Evaluation& test);
/// Says which seeds the mean leaves out, and whether the run is unfinished.
void add_coverage(Report& report, const lab::Coverage& coverage);

}  // namespace acerlab::app
