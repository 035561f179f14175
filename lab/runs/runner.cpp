// Executes a RunPlan on any task. A population is a group of seeds that train side by side on one device, and
// a snapshot is a periodic evaluation of their policies.
#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "engine/files.h"
#include "lab/runs/expected_time.h"
#include "lab/runs/plan.h"
#include "lab/runs/self_check.h"
#include "lab/runs/training_loop.h"
#include "lab/runs/warm_start.h"
#include "rl/algorithm.h"

namespace acerlab::lab {
namespace {

/// A finished GPU run keeps its checkpoint only if it played this many times more episodes than its replay
/// buffer holds. A shorter run is faster to train again than to save.
constexpr int kLongRun = 10;

std::string describe_learner(const Config& config) {
  const auto text = [&](const char* name) { return setting(name).get(config).text(); };
  const std::size_t seeds = config.per_seed.size();
  std::string model = text("algo");
  if (setting("hidden").applies(config)) {
    const bool shared = config.training.architecture.network == rl::NetworkKind::kShared;
    const auto& graph = config.training.architecture.graph;
    model += text("network") == "module"
                 ? ", a module of " + counted(graph->parameters().count(), "weight")
                 : fmt::format(", {}{} hidden units", shared ? "shared network, " : "",
                               fmt::join(config.training.architecture.hidden, " x "));
    if (graph && graph->state_size() > 0) model += fmt::format(", a memory of {}", graph->state_size());
    if (config.task.master_actions) model += fmt::format(", {} head", text("payload-head"));
  }
  return fmt::format("{}; {}, {}", model,
                     seeds == 1 ? fmt::format("seed {}", config.seed)
                                : fmt::format("seeds {} to {}", config.seed, config.seed + seeds - 1),
                     counted(config.length(), config.unit()));
}

/// With `--device auto`, a resumed run stays on the same kind of device, to keep its results bit-identical.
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

/// Validates all input before the first write to disk, which happens in `begin`.
class Runner {
 public:
  Runner(const RunPlan& plan, const Task& task, const Callbacks& callbacks)
      : plan_(plan),
        config_(plan.config),
        task_(task),
        callbacks_(callbacks),
        seeds_(plan.seeds),
        notes_(plan.notes),
        hardware_(choose_hardware(plan, task.environment())) {
    plan.require_policies(task.environment().spaces());
    hardware_.warn_of_driver_compile(callbacks);
    require_the_same_loss();
    const int most = with_fault_context("setting up the learners", hardware_.device, [&] {
      return max_seeds_in_memory(seeds_, hardware_.device, task.environment());
    });
    for (const SeedGroup& equals : unfinished(seeds_))
      std::ranges::move(split(equals, most), std::back_inserter(queue_));
    if (std::ssize(seeds_) > most)
      notes_.push_back(fmt::format("{} holds {} at once, so they train in {}, one after another",
                                   hardware_.device.name(), counted(most, "seed"),
                                   counted(queue_.size(), "population")));
    check_gpu(queue_.empty() ? 1 : queue_.front().size());
    for (const SeedRun& seed : seeds_) curves_.push_back(seed.curve());
  }

  Run run() {
    for (const SeedGroup& population : queue_) {
      if (folder_ && callbacks_.should_stop()) break;
      train(population);
    }
    begin({});
    std::map<int, SeedSnapshots> details;
    std::vector<std::uint64_t> diverged;
    for (const Curve& curve : curves_) {
      if (curve.diverged) {
        diverged.push_back(curve.seed);
        continue;
      }
      for (const Snapshot& snapshot : curve.snapshots) details[snapshot.played][curve.seed] = snapshot;
    }
    if (diverged.size() == seeds_.size())
      throw std::runtime_error("training diverged: " + describe_divergence(diverged));
    std::erase_if(details,
                  [&](const auto& entry) { return entry.second.size() + diverged.size() < seeds_.size(); });
    std::map<int, Scores> snapshots;
    for (const auto& [played, by_seed] : details) snapshots[played] = scores_in(by_seed);
    return {.folder = shown_folder(),
            .config = config_,
            .hardware = hardware_,
            .snapshots = snapshots,
            .details = details,
            .played = played(),
            .steps = details.empty() ? 0 : mean_steps(details.rbegin()->second),
            .complete = std::ranges::all_of(seeds_, &SeedRun::finished),
            .interrupted = played() < plan_.stop,
            .seconds = plan_.stopwatch.seconds(),
            .diverged = diverged};
  }

 private:
  const RunFolder& folder() const { return *folder_; }
  int played() const { return std::ranges::min_element(seeds_, {}, &SeedRun::played)->played(); }

  /// Returns the folder as the user wrote it, or its absolute path if the working directory has changed.
  std::filesystem::path shown_folder() const {
    std::error_code error;
    return equivalent(given_folder_, folder().path(), error) ? given_folder_ : folder().path();
  }

  std::string describe_divergence(const std::vector<std::uint64_t>& seeds) const {
    const bool on_host = rl::algorithm_named(config_.training.algorithm).runs_on_host();
    return fmt::format(
        "the loss or weights of seed{} {} {}; {} keeps the last good policy; {}", seeds.size() > 1 ? "s" : "",
        fmt::join(seeds, ", "), on_host ? "grew without bound" : "stopped being finite",
        RunFolder(shown_folder()).policy(seeds.front()).string(),
        on_host ? "try settings nearer the algorithm's defaults" : "lower --learning-rate or --reward-scale");
  }

  /// The plan cannot check this, since a loss's graph depends on the task.
  void require_the_same_loss() {
    Config hashed = config_;
    hash_losses(hashed, task_.environment().spaces(), hardware_.device);
    for (std::size_t i = 0; i < seeds_.size(); ++i) {
      seeds_[i].config.per_seed.front().loss_hash = hashed.per_seed[i].loss_hash;
      if (hashed.per_seed[i].loss_hash) seeds_[i].require_consistent();
    }
  }

  /// Checks the GPU against the CPU whenever the number of learners changes, since that selects the kernels.
  void check_gpu(std::size_t learners) {
    if (!hardware_.device.is_cuda() || std::exchange(checked_learners_, learners) == learners) return;
    hardware_.device = self_check(hardware_.device, task_.reproducible_environment(), config_.training,
                                  {static_cast<int>(learners), config_.eval_episodes}, callbacks_);
  }

  /// Creates or updates the run's folder and logs the start-up banner. Later calls do nothing.
  void begin(const std::vector<std::string>& start, bool is_persistent = false) {
    if (folder_) return;
    callbacks_.on_start();
    const RunFolder made = plan_.resumed ? *plan_.resumed
                           : plan_.given.contains("out")
                               ? RunFolder::create(plan_.given.at("out").text(), config_)
                               : RunFolder::create_numbered(task_.name(), config_);
    given_folder_ = made.path();
    folder_ = std::make_unique<RunFolder>(absolute(made.path()), made.lock());
    if (plan_.resumed) {
      earlier_config_ = read_whole(folder().config());
      folder().write_metrics(curves_);
      plan_.extend(folder());
    }
    if (const auto& lock = folder().lock(); lock && !lock->warning.empty())
      callbacks_.announce("Warning", lock->warning);
    callbacks_.announce("Task", task_.description());
    callbacks_.announce("Assumed", task_.assumptions());
    callbacks_.announce("Learner", describe_learner(config_));
    callbacks_.announce("Start", start);
    callbacks_.announce("Note", notes_);
    callbacks_.announce("Device", hardware_.text() +
                                      (is_persistent ? "; a persistent block for each seed" : "") +
                                      (hardware_.device.is_cuda() ? "; it agrees with the CPU" : ""));
    callbacks_.announce("Folder",
                        shown_folder().string() +
                            (plan_.resumed ? fmt::format(", from {} {}", config_.unit(), played()) : ""));
  }

  void train(SeedGroup population) {
    if (population.front().played() > plan_.stop) return;
    check_gpu(population.size());
    const auto trainer = with_fault_context("setting up the learners", hardware_.device, [&] {
      return std::make_unique<rl::Trainer>(hardware_.device, task_.environment(), config_.training,
                                           learner_settings(population), hardware_.threads,
                                           /*known_to_fit=*/true);
    });
    begin(population.front().checkpoint ? std::vector<std::string>() : warm_start(config_, task_, *trainer),
          trainer->is_persistent());
    for (SeedRun& seed : population) seed.folder = folder().of_seed(seed.config.seed);
    TrainingLoop loop = with_fault_context("reading the checkpoints", hardware_.device,
                                           [&] { return TrainingLoop(population, *trainer, hardware_); });
    try {
      follow(loop);
      for (const Curve& curve : loop.curves()) {
        SeedRun& seed = seeds_[curve.seed - config_.seed];
        (loop.complete() ? seed.result : seed.checkpoint) = {.curve = curve, .played = loop.played()};
        curves_[curve.seed - config_.seed] = seed.curve();
      }
      folder().write_metrics(curves_);  // unlike appending, this syncs to disk
      using enum TrainingLoop::Keep;
      const bool keeps =
          !hardware_.device.is_cuda() || trainer->episodes() / kLongRun >= config_.training.replay_episodes;
      if (loop.complete()) loop.finish(keeps ? kResultAndCheckpoint : kResult);
    } catch (const std::system_error& error) {
      if (undo_extension())
        throw std::runtime_error(
            fmt::format("{}; once that is mended, give the same command again", error.what()));
      throw std::runtime_error(fmt::format("{}; once that is mended: acerlab train --resume {}{}",
                                           error.what(), shell_word(shown_folder().string()),
                                           config_.world ? " --world FILE.h" : ""));
    }
  }

  /// Restores a resumed run's config.toml if it was changed and no seed has saved since. Returns true if so.
  bool undo_extension() const {
    const auto has_saved = [this](const SeedRun& seed) {
      SeedRun now{seed.config, folder().of_seed(seed.config.seed)};
      now.look_up();
      const auto played = [](const std::optional<TrainingRecord>& record) {
        return record ? record->played : -1;
      };
      return played(now.policy) != played(seed.policy) || played(now.checkpoint) != played(seed.checkpoint);
    };
    if (!plan_.resumed || read_whole(folder().config()) == earlier_config_ ||
        std::ranges::any_of(plan_.seeds, has_saved))
      return false;
    for (const SeedRun& seed : plan_.seeds) {
      if (const auto path = folder().of_seed(seed.config.seed).path(); is_empty(path)) remove(path);
    }
    write_whole(folder().config(), earlier_config_);
    return true;
  }

  void follow(TrainingLoop& loop) const {
    const TaskKind& kind = task_.kind();
    const Progress progress(
        callbacks_, loop.played(), config_.length(),
        fmt::format("{:>8}s        steps   {}   seconds", kind.episode, score_heading(kind)));
    const auto snapshot = [&](const SeedSnapshots& by_seed) {
      SeedSnapshots unwritten = by_seed;
      std::erase_if(unwritten, [&](const auto& row) {
        return row.second.played <= curves_[row.first - config_.seed].played();
      });
      folder().append_metrics(unwritten);
      progress.snapshot(by_seed, kind);
      callbacks_.on_details(by_seed);
      callbacks_.on_snapshot(by_seed.begin()->second.played, scores_in(by_seed));
    };
    const auto go_on = [&](int played) {
      progress.advance(played);
      return !callbacks_.should_stop();
    };
    const auto diverged = [&](const std::vector<std::uint64_t>& seeds) {
      if (std::ranges::all_of(loop.curves(), &Curve::diverged) && loop.curves().size() == seeds_.size())
        return;
      progress.line(fmt::format("diverged, and left out from here on: {}", describe_divergence(seeds)));
    };
    loop.train(plan_.stop, plan_.checkpoint_interval,
               {snapshot, go_on, diverged, callbacks_.waits_for_snapshots});
  }

  const RunPlan& plan_;
  const Config& config_;
  const Task& task_;
  const Callbacks& callbacks_;
  SeedGroup seeds_;
  std::vector<std::string> notes_;
  std::vector<SeedGroup> queue_;  // the populations that remain to be trained
  std::size_t checked_learners_ = 0;
  std::vector<Curve> curves_;  // the evaluation history as of the last full rewrite of metrics.csv
  Hardware hardware_;
  std::unique_ptr<RunFolder> folder_;  // holds the absolute path
  std::filesystem::path given_folder_;
  std::string earlier_config_;
};

}  // namespace

Run execute_plan(RunPlan plan, const std::shared_ptr<const Task>& task, const Callbacks& callbacks) {
  plan.trace_network(task->environment().spaces());
  Run run = Runner(plan, *task, callbacks).run();
  run.task = task;
  return run;
}

}  // namespace acerlab::lab
