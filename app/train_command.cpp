#include <fmt/format.h>

#include <algorithm>

#include "app/score_report.h"
#include "lab/runs/progress.h"
#include "lab/settings/fingerprint.h"

namespace acerlab::app {
namespace {

Report train(const Settings& flags) {
  const lab::Stopwatch stopwatch;
  const lab::Run run = lab::train(only(flags, lab::training_options()), stoppable_console());
  const lab::Config& config = run.config;
  // What a later command needs to open the run.
  const std::string folder = lab::shell_word(run.folder.string()) +
                             (config.world ? " --world " + lab::shell_word(flags.at("world").text()) : "");
  if (run.interrupted)
    throw std::runtime_error(fmt::format("stopped and saved after {}; to go on: acerlab train --resume {}",
                                         counted(run.played, config.unit()), folder));

  std::vector<std::uint64_t> seeds = config.seeds();
  std::erase_if(seeds, [&](std::uint64_t seed) { return std::ranges::count(run.diverged, seed) > 0; });
  const std::optional<lab::Score> handcrafted = run.task->baseline(seeds, config.eval_episodes);
  Report report{
      .json = to_json(run.snapshots.empty() ? lab::Scores() : run.snapshots.rbegin()->second, handcrafted)};
  if (!run.snapshots.empty()) {
    const auto& [played, scores] = *run.snapshots.rbegin();
    const std::vector<std::string> notes = differences(config, seeds);
    report.text = fmt::format("After {}, on {}{}:\n\n{}\n", counted(played, config.unit()),
                              counted(config.eval_episodes, handcrafted ? "test dialogue" : "test episode"),
                              scores.size() > 1 ? " a seed" : "",
                              handcrafted ? comparison(scores, notes, *handcrafted, config.task)
                                          : score_table(seed_rows(scores, notes), config.kind()));
  }
  lab::Coverage coverage;
  for (const std::uint64_t seed : run.diverged) coverage.left_out.push_back({seed, "diverged"});
  add_coverage(report, coverage);
  if (run.complete && config.world) {
    report.text += fmt::format("The run is complete. To test it further: acerlab eval {}\n", folder);
  } else if (run.complete) {
    add_details(report, lab::review(run));
    report.text += fmt::format(
        "\nThe run is complete. To test it further: acerlab eval {0}\nTo talk to it: acerlab chat {0}\n",
        folder);
  } else {
    report.text +=
        fmt::format("Stopped after {} of {}. To go on: acerlab train --resume {}\n",
                    fmt::group_digits(run.played), counted(config.length(), config.unit()), folder);
  }
  const Device device = run.hardware.device;
  report.json.update({{config.world ? "segments" : "dialogues",
                       !config.steps         ? run.played
                       : run.details.empty() ? 0
                                             : lab::mean_episodes(run.details.rbegin()->second)},
                      {"steps", steps_json(run.steps)},
                      {"complete", run.complete},
                      {"out", run.folder.string()},
                      {"device", device.name()}});
  if (device.is_cuda()) report.json["kernels"] = lab::name_of(device.kernels());
  report.json["seconds"] = stopwatch.seconds();
  return report;
}

}  // namespace

Command train_command() {
  Options options = lab::training_options();
  for (const lab::Setting& setting : lab::all_settings()) {
    if (setting.tasks == std::vector{&lab::kGymnasiumTask} || setting.name == lab::kWorldDigest)
      options.erase(std::ranges::find(options, setting.name, &lab::Option::name));
  }
  return {"train", "Train policies against simulated users, or on a world of your own",
          "Examples:\n"
          "  acerlab train\n"
          "  acerlab train --domain CamRestaurants-rules.json --env 3 --seeds 5\n"
          "  acerlab train --domain hotels.csv\n"
          "  acerlab train --world examples/worlds/breakout.h --steps 5000000\n"
          "  acerlab train --seeds 3 --truncation 1,5,10 --out runs/truncation\n"
          "  acerlab train --algo gp --actions summary\n"
          "  acerlab train --init-from runs/hotels-env1237-1 --domain hotels.csv",
          options, train};
}

}  // namespace acerlab::app
