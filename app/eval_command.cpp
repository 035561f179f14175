#include <fmt/core.h>

#include "app/score_report.h"
#include "lab/runs/progress.h"

namespace acerlab::app {
namespace {

Report eval(const Settings& flags) {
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
  const char* const summary = "Test a run's policies, or a baseline, on simulated users";
  const char* const examples =
      "Examples:\n"
      "  acerlab eval runs/restaurants-env1-1 --error-rate 0.3\n"
      "  acerlab eval general --domain examples/hotels.csv\n"
      "  acerlab eval handcrafted --env 3 --dialogues 20000";
  const lab::Option operand{"policy", "DIR|general|handcrafted|random",
                            "A run's folder, the policy that ships, or a baseline"};
  return {"eval", summary, examples, lab::evaluation_options(), eval, operand};
}

}  // namespace acerlab::app
