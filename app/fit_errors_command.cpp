#include <fmt/core.h>

#include <cmath>

#include "app/command.h"
#include "lab/tasks/error_files.h"
#include "sim/model/dstc2.h"

namespace acerlab::app {
namespace {

constexpr const char* kDefaultFile = "errors.json";

std::string cell(double value) { return std::isnan(value) ? "" : fmt::format("{:.3f}", value); }

Report fit_errors(const Settings& flags) {
  constexpr std::size_t kSimulatedTurns = 50'000;
  const std::vector calls = lab::read_call_logs(flags.at("logs").text());
  const std::string out = flags.contains("out") ? flags.at("out").text() : kDefaultFile;
  lab::write_recogniser(assistant::fit_recogniser(calls, sim::kDstc2), out);

  std::size_t turns = 0;
  for (const assistant::LoggedCall& call : calls) turns += call.size();
  const std::vector logs = assistant::error_figures(calls);
  const std::vector model = assistant::error_figures(
      assistant::heard_by(lab::read_recogniser(out), calls, static_cast<int>(kSimulatedTurns / turns + 1)));
  Report report{fmt::format("Fitted to {} of {}.\n\n  {:50}{:>8}{:>8}\n", counted(turns, "turn"),
                            counted(calls.size(), "call"), "", "logs", "model"),
                {{"out", out}, {"calls", calls.size()}, {"turns", turns}}};
  for (std::size_t i = 0; i < logs.size(); ++i) {
    report.text +=
        fmt::format("  {:50}{:>8}{:>8}\n", logs[i].title, cell(logs[i].value), cell(model[i].value));
    report.json["logs"][logs[i].key] = logs[i].value;
    report.json["model"][logs[i].key] = model[i].value;
  }
  report.text += fmt::format("\nGive train or eval --errors {}\n", lab::shell_word(out));
  return report;
}

}  // namespace

Command fit_errors_command() {
  const char* const examples =
      "Each line of the logs is a turn:\n"
      R"x(  {"call": 1, "act": "inform(area=north)", "heard": [{"act": "null()", "confidence": 0.6}]})x"
      "\n\nExamples:\n"
      "  acerlab fit-errors calls.jsonl --out ours.json\n"
      "  acerlab train --domain examples/hotels.csv --errors ours.json";
  return {"fit-errors", "Fit the model of recognition errors to your own logs",
          examples,     {{"out", "FILE", "Where to write the fitted numbers", Type::kText, kDefaultFile}},
          fit_errors,   {"logs", "LOGS", "JSON lines of true acts and n-best lists"}};
}

}  // namespace acerlab::app
