#include "app/course.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "app/signals.h"
#include "app/training_run.h"
#include "rl/algorithm.h"

namespace acerlab::app {
namespace {

/// A GPU trains a run again sooner than its replay is written, unless the run is this many times as long.
constexpr int kLongRun = 10;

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

/// All that can refuse the input comes before the first write, which is in `begin`.
class Course {
 public:
  Course(const Plan& plan, const Subject& subject)
      : plan_(plan),
        config_(plan.config),
        subject_(subject),
        trainees_(plan.trainees),
        hardware_(Hardware::choose(config_.device, config_.threads, config_.kernels)) {
    if (rl::algorithm_named(config_.training.algorithm).runs_on_host())
      hardware_.reason = fmt::format("since {} runs nowhere else", config_.training.algorithm);
    plan.require_policies(subject.environment.spaces());
    check_gpu(config_.members());
    for (const Trainee& trainee : trainees_) curves_.push_back(trainee.curve());
  }

  Report run() {
    for (const std::vector<int>& party : parties_of(trainees_)) {
      if (folder_ && stop_wanted()) break;
      train(party);
    }
    begin({});
    const Outcome outcome{curves_, played(), std::ranges::all_of(trainees_, &Trainee::finished)};
    if (stop_signalled() && outcome.dialogues < plan_.stop) {
      throw std::runtime_error(fmt::format("stopped and saved after {}; to go on: {}",
                                           counted(outcome.dialogues, config_.unit()), how_to_go_on()));
    }
    Report report = during("the closing evaluation", hardware_.device,
                           [&] { return subject_.summarise(hardware_, folder(), outcome); });
    report.json.add("dialogues", outcome.dialogues).add("complete", outcome.complete);
    report.json.add("out", folder().path().string()).add("device", hardware_.device.name());
    if (hardware_.device.is_cuda()) report.json.add("kernels", name_of(hardware_.device.kernels()));
    report.json.add("seconds", plan_.stopwatch.seconds());
    return report;
  }

 private:
  const RunFolder& folder() const { return *folder_; }
  int played() const { return std::ranges::min_element(trainees_, {}, &Trainee::played)->played(); }
  std::string how_to_go_on() const {
    return "acerlab train --resume " + shell_word(folder().path().string());
  }

  void check_gpu(const std::vector<rl::Member>& members) {
    if (!hardware_.device.is_cuda()) return;
    rl::require_fit(hardware_.device, subject_.environment, config_.training, members);
    hardware_.device =
        subject_.check(hardware_.device, {static_cast<int>(members.size()), config_.eval_dialogues});
  }

  /// Readies the folder and prints the heading, the first time.
  void begin(const std::vector<std::string>& start) {
    if (folder_) return;
    listen_for_stop();
    folder_ = std::make_unique<RunFolder>(plan_.resumed ? *plan_.resumed
                                          : plan_.given.contains("out")
                                              ? RunFolder::create(plan_.given.at("out").text, config_)
                                              : RunFolder::create_numbered(subject_.name, config_));
    if (plan_.resumed) {
      plan_.extend(folder());
      folder().write_metrics(curves_);
    }
    for (Trainee& trainee : trainees_) trainee.folder = folder().of_seed(trainee.config.seed);

    announce("Task", subject_.description);
    announce("Assumed", subject_.assumptions);
    announce("Learner", describe_learner(config_));
    announce("Start", start);
    announce("Note", plan_.notes);
    announce("Device", hardware_.text() + (hardware_.device.is_cuda() ? "; it agrees with the CPU" : ""));
    announce("Folder", folder().path().string() +
                           (plan_.resumed ? fmt::format(", from {} {}", config_.unit(), played()) : ""));
  }

  void train(const std::vector<int>& party) {
    const Trainee& first = trainees_[party.front()];
    if (first.played() > plan_.stop) return;
    std::vector<rl::Member> members;
    for (const int i : party) members.push_back(trainees_[i].config.members().front());
    if (party.size() < trainees_.size()) check_gpu(members);  // their number decides the kernels
    const auto trainer = during("setting up the learners", hardware_.device, [&] {
      return std::make_unique<rl::Trainer>(hardware_.device, subject_.environment, config_.training, members,
                                           hardware_.threads);
    });
    begin(first.checkpoint
              ? std::vector<std::string>()
              : give_head_start(config_, subject_.environment.spaces(), subject_.pretrain, *trainer));
    std::vector<Trainee> together;
    for (const int i : party) together.push_back(trainees_[i]);
    TrainingRun run = during("reading the checkpoints", hardware_.device,
                             [&] { return TrainingRun(together, *trainer, hardware_); });
    try {
      follow(run);
      for (std::size_t i = 0; i < party.size(); ++i) {
        Trainee& trainee = trainees_[party[i]];
        (run.complete() ? trainee.result : trainee.checkpoint) = {.curve = run.curves()[i],
                                                                  .played = run.dialogues()};
        curves_[party[i]] = trainee.curve();
      }
      folder().write_metrics(curves_);  // which waits for the disk, as appending did not
      const bool keeps =
          !hardware_.device.is_cuda() || config_.dialogues / kLongRun >= config_.training.replay_episodes;
      if (run.complete())
        run.finish(keeps ? TrainingRun::Keep::kResultAndCheckpoint : TrainingRun::Keep::kResult);
    } catch (const std::system_error& error) {
      throw std::runtime_error(fmt::format("{}; once that is mended: {}", error.what(), how_to_go_on()));
    }
  }

  void follow(TrainingRun& run) const {
    const Progress progress(run.dialogues(), config_.dialogues,
                            Progress::snapshot_heading(config_.unit() + 's'));
    const auto snapshot = [&](int dialogues, const Scores& scores) {
      Scores news = scores;
      std::erase_if(
          news, [&](const auto& row) { return dialogues <= curves_[row.seed - config_.seed].dialogues(); });
      folder().append_metrics(dialogues, news);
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
          seeds.size() > 1 ? "s" : "", fmt::join(seeds, ", "), folder().policy(seeds.front()).string()));
    };
    run.train(plan_.stop, plan_.checkpoint_interval, {snapshot, go_on, diverged, stops_at_snapshots()});
  }

  const Plan& plan_;
  const Config& config_;
  const Subject& subject_;
  std::vector<Trainee> trainees_;
  std::vector<Curve> curves_;  // as metrics.csv had them when it was last written whole
  Hardware hardware_;
  std::unique_ptr<RunFolder> folder_;
};

}  // namespace

Report carry_out(const Plan& plan, const Subject& subject) { return Course(plan, subject).run(); }

}  // namespace acerlab::app
