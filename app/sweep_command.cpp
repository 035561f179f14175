#include <fmt/format.h>

#include "app/score_report.h"
#include "lab/runs/progress.h"
#include "lab/studies/sweep.h"

namespace acerlab::app {
namespace {

Report sweep(const Settings& flags) {
  const lab::Stopwatch stopwatch;
  const auto found =
      lab::sweep(flags.at("study").text(), only(flags, lab::sweep_options()), stoppable_console());
  if (!found) return {};
  std::vector<ScoreRow> rows;
  Json variants;
  for (const lab::Variant& variant : found->study.variants) {
    lab::Scores scores;
    std::vector<std::uint64_t> diverged;
    Json seeds = Json::array();
    for (const lab::Curve& curve : found->curves[rows.size()]) {
      if (curve.diverged) {
        diverged.push_back(curve.seed);
      } else {
        scores.push_back({curve.seed, curve.snapshots.back().score});
      }
      const double steps = curve.snapshots.empty() ? NAN : curve.snapshots.back().counters.steps;
      seeds.emplace_back(to_json(curve.diverged ? lab::mean({}) : scores.back().score))
          .update({{"seed", curve.seed}, {"diverged", curve.diverged}, {"steps", steps_json(steps)}});
    }
    rows.push_back({variant.name, mean(scores),
                    diverged.empty() ? "" : fmt::format("diverged: seed {}", fmt::join(diverged, ", "))});
    variants.emplace_back(to_json(mean(scores)))
        .update({{"name", variant.name}, {"folder", variant.folder}, {"seeds", seeds}});
  }
  const std::string folder = found->folder;
  return {
      fmt::format("At the last snapshot, over the seeds that reached it:\n\n{}\nFor curves and "
                  "intervals: acerlab report {}\n",
                  score_table(rows, found->study.variants.front().config.kind()), lab::shell_word(folder)),
      {{"variants", variants},
       {"out", folder},
       {"trained", found->trained},
       {"seconds_left", found->seconds_left},
       {"seconds", stopwatch.seconds()}}};
}

}  // namespace

Command sweep_command() {
  const char* const summary = "Train a study: a grid of settings and seeds, over threads, GPUs and machines";
  const char* const examples =
      "Examples:\n"
      "  acerlab sweep experiments/truncation.toml --seeds 5\n"
      "  mpirun -n 8 acerlab sweep experiments/rivals.toml --seeds 8 --domain CamRestaurants-rules.json";
  const lab::Option operand{"study", "STUDY.toml", "Settings, a [grid] and [[variant]]s"};
  return {"sweep", summary, examples, lab::sweep_options(), sweep, operand};
}

}  // namespace acerlab::app
