// Carrying out the plan of a run, on any environment.
#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "lab/runs/expected_time.h"
#include "lab/runs/plan.h"
#include "lab/runs/training_loop.h"
#include "lab/runs/warm_start.h"
#include "rl/algorithm.h"

namespace acerlab::lab {
namespace {

/// A GPU trains a run again sooner than its replay is written, unless the run is this many times as long.
constexpr int kLongRun = 10;

std::string describe_learner(const Config& config) {
  const auto text = [&](const char* name) { return setting(name).get(config).text(); };
  const std::size_t seeds = config.per_seed.size();
  std::string model = text("algo");
  if (setting("hidden").applies(config)) {
    const bool shared = config.training.architecture.network == rl::NetworkKind::kShared;
    model += fmt::format(", {}{} hidden units", shared ? "shared network, " : "",
                         fmt::join(config.training.architecture.hidden, " x "));
    if (config.task.master_actions) model += fmt::format(", {} head", text("payload-head"));
  }
  return fmt::format("{}; {}, {}", model,
                     seeds == 1 ? fmt::format("seed {}", config.seed)
                                : fmt::format("seeds {} to {}", config.seed, config.seed + seeds - 1),
                     counted(config.dialogues, config.unit()));
}

SeedDiagnostics diagnostics_at(int dialogues, const std::vector<Curve>& curves) {
  SeedDiagnostics found;
  for (const Curve& curve : curves)
    found[curve.seed] =
        curve.diagnostics.contains(dialogues) ? curve.diagnostics.at(dialogues) : rl::kNoDiagnostics;
  return found;
}

/// With `auto` a run that resumes stays on its kind of device, since a change would change its bits.
Hardware choose_hardware(const RunPlan& plan, const rl::Environment& environment) {
  const auto stopped =
      std::ranges::find_if(plan.seeds, [](const SeedRun& seed) { return seed.checkpoint.has_value(); });
  const std::string earlier = stopped != plan.seeds.end() ? stopped->folder.hardware() : "";
  Config config = plan.config;
  if (earlier.empty())
    return Hardware::choose(config, 0,
                            expected_training_time(config, static_cast<int>(plan.seeds.size()), environment));
  if (Hardware::is_gpu_model(earlier) || config.device != "auto") return Hardware::choose(config);
  config.device = "cpu";
  Hardware hardware = Hardware::choose(config);
  hardware.reason = "where the run began";
  return hardware;
}

/// All that can refuse the input comes before the first write, which is in `begin`.
class Runner {
 public:
  Runner(const RunPlan& plan, const TrainingEnvironment& on, const Callbacks& callbacks)
      : plan_(plan),
        config_(plan.config),
        on_(on),
        callbacks_(callbacks),
        seeds_(plan.seeds),
        notes_(plan.notes),
        hardware_(choose_hardware(plan, on.environment)) {
    plan.require_policies(on.environment.spaces());
    hardware_.warn_of_driver_compile(callbacks);
    const int most = during("setting up the learners", hardware_.device,
                            [&] { return most_at_once(seeds_, hardware_.device, on.environment); });
    for (const Population& equals : unfinished(seeds_))
      std::ranges::move(split(equals, most), std::back_inserter(queue_));
    if (std::ssize(seeds_) > most)
      notes_.push_back(fmt::format("{} holds {} at once, so they train in {}, one after another",
                                   hardware_.device.name(), counted(most, "seed"),
                                   counted(queue_.size(), "population")));
    check_gpu(queue_.empty() ? 1 : queue_.front().size());
    for (const SeedRun& seed : seeds_) curves_.push_back(seed.curve());
  }

  Run run() {
    for (const Population& population : queue_) {
      if (folder_ && callbacks_.should_stop()) break;
      train(population);
    }
    begin({});
    std::map<int, Scores> snapshots;
    for (const Curve& curve : curves_) {
      for (const auto& [dialogues, score] : curve.points) snapshots[dialogues].push_back({curve.seed, score});
    }
    std::erase_if(snapshots, [this](const auto& entry) { return entry.second.size() < seeds_.size(); });
    std::map<int, SeedDiagnostics> diagnostics;
    for (const auto& [dialogues, scores] : snapshots)
      diagnostics[dialogues] = diagnostics_at(dialogues, curves_);
    return {.folder = folder().path(),
            .config = config_,
            .hardware = hardware_,
            .snapshots = snapshots,
            .dialogues = played(),
            .complete = std::ranges::all_of(seeds_, &SeedRun::finished),
            .interrupted = played() < plan_.stop,
            .seconds = plan_.stopwatch.seconds(),
            .diagnostics = diagnostics};
  }

 private:
  const RunFolder& folder() const { return *folder_; }
  int played() const { return std::ranges::min_element(seeds_, {}, &SeedRun::played)->played(); }

  /// The number of learners decides the kernels.
  void check_gpu(std::size_t learners) {
    if (!hardware_.device.is_cuda() || std::exchange(checked_learners_, learners) == learners) return;
    hardware_.device = on_.check(hardware_.device, {static_cast<int>(learners), config_.eval_dialogues});
  }

  /// Readies the folder and logs the heading, the first time.
  void begin(const std::vector<std::string>& start, bool is_persistent = false) {
    if (folder_) return;
    callbacks_.on_start();
    folder_ = std::make_unique<RunFolder>(plan_.resumed ? *plan_.resumed
                                          : plan_.given.contains("out")
                                              ? RunFolder::create(plan_.given.at("out").text(), config_)
                                              : RunFolder::create_numbered(on_.name, config_));
    if (plan_.resumed) {
      plan_.extend(folder());
      folder().write_metrics(curves_);
    }
    if (const auto& lock = folder().lock(); lock && !lock->warning.empty())
      callbacks_.announce("Warning", lock->warning);
    callbacks_.announce("Task", on_.description);
    callbacks_.announce("Assumed", on_.assumptions);
    callbacks_.announce("Learner", describe_learner(config_));
    callbacks_.announce("Start", start);
    callbacks_.announce("Note", notes_);
    callbacks_.announce("Device", hardware_.text() +
                                      (is_persistent ? "; a persistent block for each seed" : "") +
                                      (hardware_.device.is_cuda() ? "; it agrees with the CPU" : ""));
    callbacks_.announce("Folder",
                        folder().path().string() +
                            (plan_.resumed ? fmt::format(", from {} {}", config_.unit(), played()) : ""));
  }

  void train(Population population) {
    if (population.front().played() > plan_.stop) return;
    check_gpu(population.size());
    const auto trainer = during("setting up the learners", hardware_.device, [&] {
      return std::make_unique<rl::Trainer>(hardware_.device, on_.environment, config_.training,
                                           learner_settings(population), hardware_.threads,
                                           /*known_to_fit=*/true);
    });
    begin(population.front().checkpoint ? std::vector<std::string>()
                                        : warm_start(config_, on_.environment, *trainer),
          trainer->is_persistent());
    for (SeedRun& seed : population) seed.folder = folder().of_seed(seed.config.seed);
    TrainingLoop loop = during("reading the checkpoints", hardware_.device,
                               [&] { return TrainingLoop(population, *trainer, hardware_); });
    try {
      follow(loop);
      for (const Curve& curve : loop.curves()) {
        SeedRun& seed = seeds_[curve.seed - config_.seed];
        (loop.complete() ? seed.result : seed.checkpoint) = {.curve = curve, .played = loop.dialogues()};
        curves_[curve.seed - config_.seed] = seed.curve();
      }
      folder().write_metrics(curves_);  // which waits for the disk, as appending did not
      using enum TrainingLoop::Keep;
      const bool keeps =
          !hardware_.device.is_cuda() || config_.dialogues / kLongRun >= config_.training.replay_episodes;
      if (loop.complete()) loop.finish(keeps ? kResultAndCheckpoint : kResult);
    } catch (const std::system_error& error) {
      throw std::runtime_error(fmt::format("{}; once that is mended: acerlab train --resume {}", error.what(),
                                           shell_word(folder().path().string())));
    }
  }

  void follow(TrainingLoop& loop) const {
    const Progress progress(callbacks_, loop.dialogues(), config_.dialogues,
                            fmt::format("{:>8}s   success   reward    turns   seconds", config_.unit()));
    const auto snapshot = [&](int dialogues, const Scores& scores) {
      Scores news = scores;
      std::erase_if(
          news, [&](const auto& row) { return dialogues <= curves_[row.seed - config_.seed].dialogues(); });
      const SeedDiagnostics diagnostics = diagnostics_at(dialogues, loop.curves());
      folder().append_metrics(dialogues, news, diagnostics);
      progress.snapshot(dialogues, scores);
      callbacks_.on_diagnostics(diagnostics);
      callbacks_.on_snapshot(dialogues, scores);
    };
    const auto go_on = [&](int dialogues) {
      progress.advance(dialogues);
      return !callbacks_.should_stop();
    };
    const auto diverged = [&](const std::vector<std::uint64_t>& seeds) {
      const bool on_host = rl::algorithm_named(config_.training.algorithm).runs_on_host();
      throw std::runtime_error(fmt::format(
          "training diverged: the loss or weights of seed{} {} stopped being finite; {} keeps the "
          "last good policy; {}",
          seeds.size() > 1 ? "s" : "", fmt::join(seeds, ", "), folder().policy(seeds.front()).string(),
          on_host ? "try settings nearer the algorithm's defaults"
                  : "lower --learning-rate or --reward-scale"));
    };
    loop.train(plan_.stop, plan_.checkpoint_interval,
               {snapshot, go_on, diverged, callbacks_.waits_for_snapshots});
  }

  const RunPlan& plan_;
  const Config& config_;
  const TrainingEnvironment& on_;
  const Callbacks& callbacks_;
  Population seeds_;
  std::vector<std::string> notes_;
  std::vector<Population> queue_;  // of the seeds that are still to train
  std::size_t checked_learners_ = 0;
  std::vector<Curve> curves_;  // as metrics.csv had them when it was last written whole
  Hardware hardware_;
  std::unique_ptr<RunFolder> folder_;
};

}  // namespace

Run carry_out(const RunPlan& plan, const TrainingEnvironment& on, const Callbacks& callbacks) {
  return Runner(plan, on, callbacks).run();
}

}  // namespace acerlab::lab
