#include "app/scores.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "app/value.h"
#include "rl/agent.h"

namespace acerlab::app {
namespace {

constexpr std::size_t kMostSeedsShown = 16;

}  // namespace

double widen(float number) { return std::strtod(fmt::to_string(number).c_str(), nullptr); }

Scores scores_of(const std::vector<std::uint64_t>& seeds, const std::vector<rl::Evaluation>& evaluations) {
  Scores scores;
  for (const rl::Evaluation& evaluation : evaluations) {
    scores.push_back(
        {seeds.at(scores.size()),
         {widen(evaluation.success.mean), widen(evaluation.reward.mean), widen(evaluation.turns.mean)}});
  }
  return scores;
}

sim::Score mean(const Scores& scores) {
  sim::Score sum;
  for (const auto& [seed, score] : scores) {
    sum = {sum.success + score.success, sum.reward + score.reward, sum.turns + score.turns};
  }
  const double count = scores.empty() ? NAN : static_cast<double>(scores.size());
  return {sum.success / count, sum.reward / count, sum.turns / count};
}

sim::Score handcrafted_score(const sim::Simulator& simulator, const std::vector<std::uint64_t>& seeds,
                             int dialogues) {
  Scores scores;
  for (const std::uint64_t seed : seeds) {
    const bool same_users = !scores.empty() && scores.back().seed == seed;
    scores.push_back({seed, same_users ? scores.back().score
                                       : simulator.score(sim::Baseline::kHandcrafted, dialogues, seed)});
  }
  return mean(scores);
}

Json to_json(const sim::Score& score) {
  return {{{"success", score.success}, {"reward", score.reward}, {"turns", score.turns}}};
}

Json to_json(const Scores& scores, const sim::Score& handcrafted) {
  Json json = to_json(mean(scores));
  for (const auto& [name, field] : to_json(handcrafted).fields) json.add("handcrafted_" + name, field);
  std::vector<Json> seeds;
  for (const auto& [seed, score] : scores)
    seeds.push_back(to_json(score).add("seed", static_cast<std::int64_t>(seed)));
  return json.add("seeds", seeds);
}

std::string score_table(const std::vector<ScoreRow>& rows) {
  std::size_t width = 0;
  for (const ScoreRow& row : rows) width = std::max(width, row.label.size());
  std::string text = fmt::format("  {:{}}   success   reward    turns\n", "", width);
  for (const auto& [label, score, note] : rows) {
    const std::string numbers =
        fmt::format("{:6.1f}%   {:6.2f}   {:6.2f}", 100 * score.success, score.reward, score.turns);
    text += fmt::format("  {:{}}   {:25}{}\n", label, width, std::isnan(score.success) ? "" : numbers,
                        note.empty() ? "" : "   " + note);
  }
  return text;
}

std::string comparison(const Scores& scores, const std::vector<std::string>& notes,
                       const sim::Score& handcrafted, const sim::Settings& task) {
  std::vector<ScoreRow> rows;
  for (const auto& [seed, score] : scores) {
    rows.push_back({fmt::format("seed {}", seed), score, notes.empty() ? "" : notes.at(rows.size())});
  }
  if (rows.size() > kMostSeedsShown) {
    const auto [worst, best] =
        std::ranges::minmax(rows, {}, [](const ScoreRow& row) { return row.score.reward; });
    rows = {{"best: " + best.label, best.score, best.note},
            {"worst: " + worst.label, worst.score, worst.note}};
  }
  if (scores.size() > 1) rows.push_back({"mean of " + counted(scores.size(), "seed"), mean(scores)});
  rows.push_back({"handcrafted", handcrafted});

  std::string text = score_table(rows);
  if (task.master_actions && task.slot_cost == 0) {
    text +=
        "\nStating a slot costs nothing, so a master policy gains partly by answering before it is asked.\n";
  }
  return text;
}

std::string sample_dialogue(const sim::Simulator& simulator, const rl::Policy& policy, std::uint64_t seed) {
  const rl::Agent agent(policy);
  return sample_dialogue(
      simulator.play([&](auto belief, auto mask) { return agent.act(belief, mask); }, seed));
}

std::string sample_dialogue(const sim::Transcript& transcript) {
  std::string text = "The first test dialogue:\n\n";
  std::istringstream lines(transcript.text());
  for (std::string line; std::getline(lines, line);) text += "  " + line + '\n';
  return text;
}

std::string describe_task(const sim::Domain& domain, const sim::Settings& settings,
                          const rl::Spaces& spaces) {
  // With up to 64 payload slots the count can pass every integer type.
  const double payloads = std::exp2(spaces.payload_slots.size());
  double actions = 0;
  for (const bool has_payload : spaces.has_payload) actions += has_payload ? payloads : 1;
  const char* const kind = settings.master_actions ? "master action" : "summary action";
  return fmt::format("{}, env {}{}: {}, {}", domain.name, settings.env,
                     settings.error_rate ? fmt::format(" with {:g}% errors", 100 * *settings.error_rate) : "",
                     counted(spaces.cells.size(), "belief cell"),
                     actions < 1e12 ? counted(static_cast<std::size_t>(actions), kind)
                                    : fmt::format("{:.3g} {}s", actions, kind));
}

}  // namespace acerlab::app
