// acerlab train
#include <fmt/format.h>

#include <algorithm>

#include "app/commands.h"
#include "app/course.h"
#include "app/pretraining.h"
#include "app/review.h"
#include "app/training_run.h"

namespace acerlab::app {
namespace {

/// For each seed, the scalars in which the seeds differ.
std::vector<std::string> differences(const Config& config) {
  std::vector<std::string> notes(config.learners.size());
  for (const Setting& setting : settings()) {
    const std::vector<std::string> values = setting.get(config);
    if (setting.count != Setting::Count::kPerSeed || values.size() < 2) continue;
    for (std::size_t i = 0; i < notes.size(); ++i) {
      notes[i] += fmt::format("{}{} {}", notes[i].empty() ? "" : ", ", setting.option.name, values[i]);
    }
  }
  return notes;
}

Report summarise(const Config& config, const sim::Simulator& simulator, const Hardware& hardware,
                 const RunFolder& place, const Outcome& run) {
  // The last snapshot that all the seeds have.
  const int dialogues = std::ranges::min(run.curves, {}, &Curve::dialogues).dialogues();
  Scores scores;
  for (const auto& [seed, points, diverged] : run.curves) {
    const auto point = std::ranges::find(points, dialogues, &Curve::Point::dialogues);
    if (point != points.end()) scores.push_back({seed, point->score});
  }
  if (scores.size() < run.curves.size()) scores.clear();
  // Only a complete run still has the policies of its last snapshot.
  const std::vector<std::uint64_t> seeds = config.seeds();
  Entrants entrants{.seeds = seeds, .users = seeds};
  Reviewed reviewed;
  if (run.complete) {
    for (const std::uint64_t seed : seeds)
      entrants.policies.push_back(rl::Policy::read(place.policy(seed), simulator.spaces()));
    reviewed = review_policies(simulator, hardware, entrants, config.eval_dialogues);
  }
  const sim::Score handcrafted = handcrafted_score(simulator, seeds, config.eval_dialogues);
  const std::string folder = place.path();
  Report report{.json = to_json(scores, handcrafted)};

  if (!scores.empty()) {
    report.text =
        fmt::format("After {}, on {}{}:\n\n{}\n", counted(dialogues, "dialogue"),
                    counted(config.eval_dialogues, "test dialogue"), scores.size() > 1 ? " a seed" : "",
                    comparison(scores, differences(config), handcrafted, config.task));
  }
  if (run.complete) {
    add_review(report.json, reviewed, simulator.spaces());
    report.text += review_text(reviewed.review) + '\n' +
                   sample_dialogue(simulator, entrants.policies.front(), seeds.front());
    report.text += fmt::format(
        "\nThe run is complete. To test it further: acerlab eval {0}\nTo talk to it: acerlab chat {0}\n",
        shell_word(folder));
  } else {
    report.text += fmt::format("Stopped after {} of {}. To go on: acerlab train --resume {}\n",
                               fmt::group_digits(run.dialogues), counted(config.dialogues, "dialogue"),
                               shell_word(folder));
  }
  return report;
}

Report train(const Arguments& flags) {
  const Plan plan(flags);
  require_dialogues(plan.given);
  const Config& config = plan.config;
  const sim::Domain domain = sim::load_domain(config.domain, config.columns);
  const sim::Simulator simulator(domain, config.task);
  return carry_out(plan, {simulator, fmt::format("{}-env{}", domain.name, config.task.env),
                          describe_task(domain, config.task, simulator.spaces()),
                          [&](Device device, RunSize size) {
                            return self_check(device, simulator, config.training, size);
                          },
                          [&](const auto&... run) { return summarise(config, simulator, run...); },
                          pretrainer(config, simulator), domain.assumptions});
}

}  // namespace

Command train_command() {
  std::vector<Option> options{
      {"config", "FILE.toml", "Settings by the names below; a flag beats the file, which beats the preset"},
      {"out", "DIR", "A new or empty folder for the run [runs/DOMAIN-envN-K]"},
      {"stop-after", "N", "Checkpoint after N dialogues of the planned run, and exit"},
      {"resume", "DIR", "Continue a run that was stopped or killed, or with more --dialogues or --seeds"},
      checkpoint_option(),
  };
  for (const Setting& setting : settings()) {
    if (setting.option.group != kGymnasiumGroup) options.push_back(setting.flag());
  }
  return {"train", "Train dialogue policies against simulated users",
          "Examples:\n"
          "  acerlab train\n"
          "  acerlab train --domain CamRestaurants-rules.json --env 3 --seeds 5\n"
          "  acerlab train --seeds 3 --truncation 1,5,10 --out runs/truncation\n"
          "  acerlab train --algo gp --actions summary\n"
          "  acerlab train --init-from runs/hotels-env1-1 --domain hotels.csv",
          options, train};
}

}  // namespace acerlab::app
