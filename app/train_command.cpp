// acerlab train
#include "app/train_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "app/commands.h"
#include "app/config_file.h"
#include "app/pretraining.h"
#include "app/progress.h"
#include "app/review.h"
#include "app/signals.h"
#include "engine/error.h"
#include "rl/algorithm.h"

namespace acerlab::app {
namespace {

/// The run's own settings. Others may be given again but not changed, except where it runs.
Config resumed_config(const RunFolder& folder, Arguments given) {
  std::error_code error;
  if (given.contains("out") && !equivalent(folder.path(), given.at("out").text, error)) {
    throw InputError("a resumed run stays in its folder; leave out --out");
  }
  Arguments saved = read_config(folder.config());
  const Config before = configure(saved);
  const auto refuse = [&](const std::string& name) {
    throw InputError(fmt::format("{} differs from {}, and a resumed run keeps its settings; leave it out",
                                 given.at(name).origin, folder.config().string()));
  };
  if (given.contains("algo") && canonical(given.at("algo").text) != before.training.algorithm) refuse("algo");
  given.merge(saved);
  Config config = configure(given);
  // The originals of the run's copies may be named again.
  if (!sim::domain_files(config.domain).empty() && folder.holds_inputs_of(config))
    config.domain = before.domain;
  if (config.init_from && before.init_from && folder.holds_inputs_of(config))
    config.init_from = before.init_from;
  if (config.pretraining.transcripts && before.pretraining.transcripts && folder.holds_inputs_of(config))
    config.pretraining.transcripts = before.pretraining.transcripts;
  for (const Setting& setting : settings()) {
    if (setting.option.group != device_option().group && setting.get(config) != setting.get(before))
      refuse(setting.option.name);
  }
  return config;
}

std::string describe_learner(const Config& config) {
  const auto text = [&](const char* name) {
    return fmt::to_string(fmt::join(setting(name).get(config), " x "));
  };
  const std::size_t seeds = config.learners.size();
  std::string model = text("algo");
  if (setting("hidden").applies(config)) {
    model += fmt::format(", {} hidden units", text("hidden"));
    if (config.task.master_actions) model += fmt::format(", {} head", text("payload-head"));
  }
  return fmt::format("{}; {}, {}", model,
                     seeds == 1 ? fmt::format("seed {}", config.seed)
                                : fmt::format("seeds {} to {}", config.seed, config.seed + seeds - 1),
                     counted(config.dialogues, config.unit()));
}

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
                 const RunFolder& place, const TrainingRun& run) {
  int dialogues = 0;
  Scores scores;
  for (const Curve& curve : run.curves()) {
    if (curve.points.empty()) break;
    dialogues = curve.points.back().dialogues;
    scores.push_back({curve.seed, curve.points.back().score});
  }
  // Only a complete run still has the policies of its last snapshot.
  const std::vector<std::uint64_t> seeds = config.seeds();
  Entrants entrants{.seeds = seeds, .users = seeds};
  Reviewed reviewed;
  if (run.complete()) {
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
  if (run.complete()) {
    add_review(report.json, reviewed, simulator.spaces());
    report.text += review_text(reviewed.review) + '\n' +
                   sample_dialogue(simulator, entrants.policies.front(), seeds.front());
    report.text += fmt::format(
        "\nThe run is complete. To test it further: acerlab eval {0}\nTo talk to it: acerlab chat {0}\n",
        shell_word(folder));
  } else {
    report.text += fmt::format("Stopped after {} of {}. To go on: acerlab train --resume {}\n",
                               fmt::group_digits(run.dialogues()), counted(config.dialogues, "dialogue"),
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
                          pretrainer(config, simulator)});
}

void train_on(const Plan& plan, const RunFolder& folder, TrainingRun& run) {
  folder.write_metrics(run.curves());
  const Progress progress(run.dialogues(), plan.config.dialogues,
                          Progress::snapshot_heading(plan.config.unit() + 's'));
  const auto snapshot = [&](int dialogues, const Scores& scores) {
    folder.append_metrics(dialogues, scores);
    progress.snapshot(dialogues, scores);
  };
  const auto go_on = [&](int dialogues) {
    progress.advance(dialogues);
    return !stop_wanted();
  };
  const auto diverged = [&](const std::vector<std::uint64_t>& seeds) {
    throw std::runtime_error(fmt::format(
        "training diverged: the loss or weights of seed{} {} stopped being finite; {} keeps the "
        "last good policy; lower --learning-rate or --reward-scale",
        seeds.size() > 1 ? "s" : "", fmt::join(seeds, ", "), folder.policy(seeds.front()).string()));
  };
  run.train(plan.stop, plan.checkpoint_interval, {snapshot, go_on, diverged, stops_at_snapshots()});
  if (!run.complete()) return;
  folder.write_metrics(run.curves());  // which waits for the disk, as appending did not
  run.finish();
}

}  // namespace

Plan::Plan(const Arguments& flags, const Arguments& defaults) : given(flags) {
  if (flags.contains("config")) given.merge(read_config(flags.at("config").text));  // keeps the flags
  if (flags.contains("resume")) {
    resumed = RunFolder::reopen(flags.at("resume").text);
    config = resumed_config(*resumed, given);
    given.merge(read_config(resumed->config()));
  } else {
    given.merge(warm_defaults(given));
    given.insert(defaults.begin(), defaults.end());
    config = configure(given);
  }
  stop = std::min(number_or(flags, "stop-after", kNotNegative, config.dialogues), config.dialogues);
  require_whole_steps(config, "--stop-after", stop);
  checkpoint_interval = checkpoint_seconds(flags);
}

Report carry_out(const Plan& plan, const Subject& subject) {
  const Config& config = plan.config;

  // All that can refuse the input comes before the first write.
  Hardware hardware = Hardware::choose(config.device, config.threads, config.kernels);
  if (rl::algorithm_named(config.training.algorithm).runs_on_host())
    hardware.reason = fmt::format("since {} runs nowhere else", config.training.algorithm);
  if (hardware.device.is_cuda()) {
    rl::require_fit(hardware.device, subject.environment, config.training, config.members());
    hardware.device =
        subject.check(hardware.device, {static_cast<int>(config.learners.size()), config.eval_dialogues});
  }
  rl::Trainer trainer(hardware.device, subject.environment, config.training, config.members(),
                      hardware.threads);
  std::vector<std::string> start;
  const auto prepare = [&] {
    start = give_head_start(config, subject.environment.spaces(), subject.pretrain, trainer);
  };
  if (!plan.resumed) prepare();

  listen_for_stop();
  const RunFolder folder = plan.resumed                 ? *plan.resumed
                           : plan.given.contains("out") ? RunFolder::create(plan.given.at("out").text, config)
                                                        : RunFolder::create_numbered(subject.name, config);
  std::vector<Trainee> trainees;
  for (const Config& own : config.each_seed()) trainees.push_back({own, folder.of_seed(own.seed)});
  TrainingRun run(trainees, trainer, hardware);
  if (plan.resumed && !run.recall()) {
    if (run.checkpoints().count() > 0) {
      run.resume();
    } else {
      prepare();  // it was killed before its first checkpoint
    }
  }
  if (plan.stop < run.dialogues()) {
    plan.given.at("stop-after")
        .refuse(fmt::format("more than the {} played so far", counted(run.dialogues(), config.unit())));
  }

  announce("Task", subject.description);
  announce("Learner", describe_learner(config));
  for (const char* label = "Start"; const std::string& line : start) announce(std::exchange(label, ""), line);
  announce("Device", hardware.text() + (hardware.device.is_cuda() ? "; it agrees with the CPU" : ""));
  announce("Folder", folder.path().string() +
                         (plan.resumed ? fmt::format(", from {} {}", config.unit(), run.dialogues()) : ""));
  const std::string go_on = "acerlab train --resume " + shell_word(folder.path().string());
  try {
    if (!run.complete()) train_on(plan, folder, run);
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("{}; once that is mended: {}", error.what(), go_on));
  }
  if (stop_signalled() && run.dialogues() < plan.stop) {
    throw std::runtime_error(fmt::format("stopped and saved after {}; to go on: {}",
                                         counted(run.dialogues(), config.unit()), go_on));
  }

  Report report = during("the closing evaluation", hardware.device,
                         [&] { return subject.summarise(hardware, folder, run); });
  report.json.add("dialogues", run.dialogues()).add("complete", run.complete());
  report.json.add("out", folder.path().string()).add("device", hardware.device.name());
  if (hardware.device.is_cuda()) report.json.add("kernels", name_of(hardware.device.kernels()));
  report.json.add("seconds", plan.stopwatch.seconds());
  return report;
}

Command train_command() {
  std::vector<Option> options{
      {"config", "FILE.toml", "Settings by the names below; a flag beats the file, which beats the preset"},
      {"out", "DIR", "A new or empty folder for the run [runs/DOMAIN-envN-K]"},
      {"stop-after", "N", "Checkpoint after N dialogues of the planned run, and exit"},
      {"resume", "DIR", "Continue a run that was stopped or killed; it needs no other flag"},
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
