#include "app/score_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <sstream>

#include "lab/runs/progress.h"
#include "lab/tasks/transcripts.h"

namespace acerlab::app {
namespace {

constexpr std::size_t kMostSeedsShown = 16;

/// The description of each cause of failure, indexed by sim::Failure.
constexpr std::array<const char*, sim::kFailures> kCauses{"",
                                                          "the system said bye first",
                                                          "the turns ran out",
                                                          "the user left as the system repeated itself",
                                                          "the user left with a venue that misses their goal",
                                                          "the user left without their answers"};

std::string review_text(const sim::Review& review) {
  const std::int64_t all = std::reduce(review.dialogues.begin(), review.dialogues.end());
  const std::int64_t failed = all - review.dialogues[static_cast<int>(sim::Failure::kNone)];
  std::string text = review.informs == 0
                         ? "No inform named a venue."
                         : fmt::format("An inform stated {:.2f} slots on average, besides the name.",
                                       review.slots_per_inform());
  if (review.questions > 0)
    text += fmt::format(" Of {}, {:.1f}% were answered in the next turn.",
                        counted(review.questions, "question"), 100 * review.share_answered());
  text += '\n';
  if (failed == 0) return text + "No dialogue failed.\n";
  text += fmt::format("Of {}, {} failed:\n\n", counted(all, "dialogue"), fmt::group_digits(failed));
  for (int failure = 1; failure < sim::kFailures; ++failure) {
    if (const std::int64_t count = review.dialogues[failure]; count > 0)
      text += fmt::format("  {:>7}   {}\n", fmt::to_string(fmt::group_digits(count)), kCauses[failure]);
  }
  return text;
}

}  // namespace

Json steps_json(double steps) { return std::isnan(steps) ? Json() : Json(static_cast<std::int64_t>(steps)); }

Json to_json(const lab::Score& score) {
  return {{"success", score.success}, {"reward", score.reward}, {"turns", score.turns}};
}

Json to_json(const lab::Scores& scores, const std::optional<lab::Score>& handcrafted) {
  Json json = to_json(lab::mean(scores));
  if (handcrafted)
    json.update({{"handcrafted_success", handcrafted->success},
                 {"handcrafted_reward", handcrafted->reward},
                 {"handcrafted_turns", handcrafted->turns}});
  json["seeds"] = Json::array();
  for (const auto& [seed, score] : scores) json["seeds"].emplace_back(to_json(score))["seed"] = seed;
  return json;
}

std::string score_table(const std::vector<ScoreRow>& rows, lab::TaskKind kind) {
  kind.has_success |= std::ranges::any_of(rows, [](const ScoreRow& row) { return row.score.success > 0; });
  const std::string heading = score_heading(kind);
  std::size_t width = 0;
  for (const ScoreRow& row : rows) width = std::max(width, row.label.size());
  std::string text = fmt::format("  {:{}}   {}\n", "", width, heading);
  for (const auto& [label, score, note] : rows) {
    text += fmt::format("  {:{}}   {:{}}{}\n", label, width,
                        std::isnan(score.success) ? "" : score_columns(score, kind), heading.size(),
                        note.empty() ? "" : "   " + note);
  }
  return text;
}

std::vector<ScoreRow> seed_rows(const lab::Scores& scores, const std::vector<std::string>& notes) {
  std::vector<ScoreRow> rows;
  for (const auto& [seed, score] : scores)
    rows.push_back({fmt::format("seed {}", seed), score, notes.empty() ? "" : notes.at(rows.size())});
  if (rows.size() > kMostSeedsShown) {
    const auto [worst, best] =
        std::ranges::minmax(rows, {}, [](const ScoreRow& row) { return row.score.reward; });
    rows = {{"best: " + best.label, best.score, best.note},
            {"worst: " + worst.label, worst.score, worst.note}};
  }
  if (scores.size() > 1) rows.push_back({"mean of " + counted(scores.size(), "seed"), mean(scores)});
  return rows;
}

std::string comparison(const lab::Scores& scores, const std::vector<std::string>& notes,
                       const lab::Score& handcrafted, const sim::Settings& task) {
  std::vector<ScoreRow> rows = seed_rows(scores, notes);
  rows.push_back({"handcrafted", handcrafted});
  std::string text = score_table(rows);
  if (task.master_actions && task.slot_cost == 0)
    text +=
        "\nStating a slot costs nothing, so a master policy gains partly by answering before it is asked.\n";
  return text;
}

void add_coverage(Report& report, const lab::Coverage& coverage) {
  const std::vector<std::string> remarks = coverage.remarks();
  if (!remarks.empty()) report.text += fmt::format("{}\n\n", fmt::join(remarks, "\n"));
  report.json["left_out"] = Json::array();
  for (const auto& [seed, reason] : coverage.left_out)
    report.json["left_out"].push_back({{"seed", seed}, {"reason", reason}});
}

void add_details(Report& report, const lab::Evaluation& test) {
  report.text += review_text(test.review) + "\nThe first test dialogue:\n\n";
  std::istringstream lines(test.sample.text());
  for (std::string line; std::getline(lines, line);) report.text += "  " + line + '\n';

  report.json["slots_per_inform"] = test.review.slots_per_inform();
  report.json["questions"] = test.review.questions;
  report.json["answered"] = test.review.share_answered();
  for (int failure = 1; failure < sim::kFailures; ++failure)
    report.json["failures"][lab::name_of(static_cast<sim::Failure>(failure))] =
        test.review.dialogues[failure];
  for (std::size_t i = 0; i < test.taken.size(); ++i)
    report.json["actions"][test.task->simulator.spaces().summary_actions[i]] = test.taken[i];
}

}  // namespace acerlab::app
