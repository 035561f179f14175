// Formats test scores as tables and as JSON. The handcrafted policy is the rule-based baseline.
#pragma once

#include <string>
#include <vector>

#include "app/command.h"
#include "lab/runs/evaluate.h"

namespace acerlab::app {

Json to_json(const lab::Score& score);
/// Returns the mean scores, the `handcrafted_*` scores, and a `seeds` array with one object per seed.
Json to_json(const lab::Scores& scores, const std::optional<lab::Score>& handcrafted = {});

/// Returns a count of environment steps as an integer, or null if it is unknown (NaN).
Json steps_json(double steps);

struct ScoreRow {
  std::string label;
  lab::Score score;
  std::string note;
};
/// The table has a column for success if the kind of task has that, or any row does.
std::string score_table(const std::vector<ScoreRow>& rows, lab::TaskKind kind = lab::kDialogueTask);

/// Returns a row for each seed with its optional note, and then their mean. Of many seeds, only the best and
/// the worst are shown.
std::vector<ScoreRow> seed_rows(const lab::Scores& scores, const std::vector<std::string>& notes);

/// Returns a table of those rows and the handcrafted policy.
std::string comparison(const lab::Scores& scores, const std::vector<std::string>& notes,
                       const lab::Score& handcrafted, const sim::Settings& task);

/// Adds statistics on the system's answers, failure causes, action counts and the first dialogue.
void add_details(Report& report, const lab::Evaluation& test);
/// Adds notes on which seeds the mean leaves out, and on whether the run is unfinished.
void add_coverage(Report& report, const lab::Coverage& coverage);

}  // namespace acerlab::app
