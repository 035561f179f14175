#include <fmt/core.h>

#include <algorithm>

#include "app/score_report.h"
#include "lab/runs/evaluate_world.h"
#include "lab/runs/progress.h"

namespace acerlab::app {
namespace {

Report eval_on_world(const Settings& flags) {
  const lab::Stopwatch stopwatch;
  require_kind(lab::kWorldTask, flags);
  for (const char* const name : {"dialogues", "transcripts"}) {
    if (flags.contains(name))
      throw InputError("--{} is for dialogues; a world is tested on --episodes", name);
  }
  const lab::RunFolder folder = lab::RunFolder::open(flags.at("policy").text());
  const lab::Coverage coverage = lab::Coverage::of(folder);
  std::vector<lab::SavedPolicy> policies;
  for (const std::uint64_t seed : coverage.seeds)
    policies.emplace_back(folder, Settings{{"seed", seed}, {"best", is_on(flags, "best")}});
  const auto [hardware, scores, episodes] =
      lab::evaluate_on_world(policies, only(flags, lab::world_evaluation_options()), console());
  const std::vector<std::string> notes = differences(configure(folder.settings()), coverage.seeds);
  Report report{
      fmt::format("On {}{}:\n\n{}", counted(episodes.front().size(), "test episode"),
                  scores.size() > 1 ? " a seed" : "", score_table(seed_rows(scores, notes), lab::kWorldTask)),
      to_json(scores)};
  add_coverage(report, coverage);
  report.json.update({{"episodes", episodes.front().size()},
                      {"device", hardware.device.name()},
                      {"seconds", stopwatch.seconds()}});
  return report;
}

Report eval(const Settings& flags) {
  if (flags.contains("world")) return eval_on_world(flags);
  require_kind(lab::kDialogueTask, flags);
  if (flags.contains("episodes")) throw InputError("--episodes is for a --world; give --dialogues");
  const lab::Stopwatch stopwatch;
  const std::string policy = flags.at("policy").text();
  const lab::Evaluation test = lab::evaluate(policy, only(flags, lab::evaluation_options()), console());
  Report report{score_table({{policy, test.mean()}}), to_json(test.mean())};
  if (const bool is_baseline = test.taken.empty(); !is_baseline) {
    const lab::Score handcrafted = test.handcrafted();
    report = {comparison(test.scores, test.differences, handcrafted, test.task->settings),
              to_json(test.scores, handcrafted)};
  }
  report.text = fmt::format("On {}{}:\n\n{}\n", counted(test.dialogues, "test dialogue"),
                            test.scores.size() > 1 ? " a seed" : "", report.text);
  if (!test.taken.empty()) {
    add_coverage(report, test.coverage);
    report.json.update({{"trained_" + test.coverage.unit + 's', test.coverage.trained},
                        {"planned_" + test.coverage.unit + 's', test.coverage.planned}});
  }
  add_details(report, test);
  report.json.update({{"dialogues", test.dialogues},
                      {"device", test.hardware.device.name()},
                      {"seconds", stopwatch.seconds()}});
  return report;
}

}  // namespace

Command eval_command() {
  const char* const summary = "Test a run's policies, or a baseline, on simulated users or a world";
  const char* const examples =
      "Examples:\n"
      "  acerlab eval runs/restaurants-env1-1 --error-rate 0.3\n"
      "  acerlab eval runs/breakout-1 --world examples/worlds/breakout.h\n"
      "  acerlab eval general --domain examples/hotels.csv\n"
      "  acerlab eval handcrafted --env 3 --dialogues 20000";
  const lab::Option operand{"policy", "DIR|general|handcrafted|random",
                            "A run's folder, the policy that ships, or a baseline"};
  Options options = lab::evaluation_options();
  for (const lab::Option& option : lab::world_evaluation_options()) {
    if (std::ranges::count(options, option.name, &lab::Option::name) == 0) options.push_back(option);
  }
  return {"eval", summary, examples, options, eval, operand};
}

}  // namespace acerlab::app
