// populations.h explains populations, and study.h explains studies and their variants.
#include "lab/studies/populations.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "lab/runs/expected_time.h"
#include "lab/runs/run_folder.h"
#include "lab/runs/self_check.h"
#include "lab/runs/training_loop.h"
#include "lab/runs/warm_start.h"
#include "rl/algorithm.h"
#include "rl/loss_hash.h"

namespace acerlab::lab {
namespace {

/// Returns the settings that all the seeds of a population must have in common.
Fingerprint shape_of(const Config& config, bool takes_varied_knobs) {
  Fingerprint shape = fingerprint_with_files(config);
  shape.erase("seed");
  shape.erase(kLoss);
  const std::vector<rl::Hyperparameter>& own = rl::algorithm_named(config.training.algorithm).knobs;
  for (const Setting& setting : all_settings()) {
    const bool is_knob = std::ranges::count(own, setting.name, &rl::Hyperparameter::name) > 0;
    if (setting.per_seed && (takes_varied_knobs || !is_knob)) shape.erase(setting.name);
  }
  return shape;
}

bool knobs_differ(const Study& study, const Config& config) {
  return std::ranges::any_of(study.variants, [&](const Variant& other) {
    return other.config.training.algorithm == config.training.algorithm &&
           std::ranges::any_of(other.config.per_seed, [&](const Config::Seed& seed) {
             return seed.learner.knobs != config.per_seed.front().learner.knobs;
           });
  });
}

/// A thread-safe progress display. It counts episodes or steps, whichever the budgets use.
class SharedProgress {
 public:
  SharedProgress(const Callbacks& callbacks, double total, const std::string& heading)
      : callbacks_(callbacks), progress_(callbacks, 0, total, heading) {}

  void add(double played) {
    const std::lock_guard lock(mutex_);
    progress_.advance(done_ += played);
  }

  void log(const std::string& text) {
    const std::lock_guard lock(mutex_);
    progress_.line(text);
  }

  void snapshot(const Variant& variant, const SeedSnapshots& by_seed) {
    const std::lock_guard lock(mutex_);
    callbacks_.on_variant(variant.name, by_seed);
  }

  bool holds_training() const { return callbacks_.waits_for_snapshots; }

  void finished(const Variant& variant, const Curve& curve) {
    const std::lock_guard lock(mutex_);
    const Score score = curve.diverged ? Score() : curve.snapshots.back().score;
    progress_.line(fmt::format("{:{}}   {:>8}   {}, seed {}{}",
                               curve.diverged ? "diverged" : score_columns(score, variant.task->kind()),
                               score_heading(variant.task->kind()).size(), progress_.time_left(done_),
                               variant.name, curve.seed, success_remark(score, variant.task->kind())));
  }

 private:
  const Callbacks& callbacks_;
  std::mutex mutex_;
  Progress progress_;
  double done_ = 0;
};

void train_population(const Workers& workers, const Study& study, const SeedGroup& seeds, Device device,
                      SharedProgress& progress, const std::function<bool()>& go_on) {
  const Config& config = seeds.front().config;
  const Task& task = *study.variants[seeds.front().variant].task;
  const int count = static_cast<int>(seeds.size());
  if (device.is_cuda()) {
    device =
        self_check(device, task.reproducible_environment(), config.training, {count, config.eval_episodes},
                   {.log = [&](const std::string& warning) { progress.log(warning); }});
  }
  const Hardware hardware{device, device.is_cuda() ? workers.threads : 1};
  rl::Trainer trainer(device, task.environment(), config.training, learner_settings(seeds), hardware.threads,
                      /*known_to_fit=*/true);
  if (!seeds.front().checkpoint) warm_start(config, task, trainer);
  TrainingLoop loop(seeds, trainer, hardware);

  int shown = 0;
  const auto advance = [&](int played) {
    progress.add(1.0 * count * (played - std::exchange(shown, played)));
    return go_on();
  };
  const auto snapshot = [&](const SeedSnapshots& /*by_seed*/) {
    std::map<int, SeedSnapshots> by_variant;  // several variants may have the same seed
    for (int i = 0; const Curve& curve : loop.curves()) {
      if (const int variant = seeds[i++].variant; !curve.diverged)
        by_variant[variant][curve.seed] = curve.snapshots.back();
    }
    for (const auto& [variant, by_seed] : by_variant) progress.snapshot(study.variants[variant], by_seed);
  };
  const int stop = kernels::ceil_div(std::min(config.length(), workers.stop), config.granularity());
  loop.train(std::min(stop * config.granularity(), config.length()), workers.checkpoint_interval,
             {snapshot, advance, [](const auto& /*diverged*/) {}, progress.holds_training()});
  if (!loop.complete()) return;
  loop.finish(TrainingLoop::Keep::kResult);
  advance(config.length());
  for (int i = 0; i < count; ++i) progress.finished(study.variants[seeds[i].variant], loop.curves()[i]);
}

/// Returns the unfinished populations. Every variant's first seed comes before any second seed, so that the
/// speed so far predicts the time left.
std::vector<SeedGroup> queue_of(const Study& study, std::vector<SeedGroup> populations, int stop) {
  std::vector<SeedGroup> queue;
  for (SeedGroup& population : populations) {
    look_up(population);
    for (SeedRun& seed : population) {
      seed.require_consistent();
      if (seed.finished() && !seed.folder.has_intact_policy()) {
        std::filesystem::remove(seed.folder.result());
        seed.look_up();
      }
      if (seed.finished()) std::filesystem::remove(seed.folder.checkpoint());
    }
    std::ranges::move(unfinished(population), std::back_inserter(queue));
  }
  std::erase_if(queue, [stop](const SeedGroup& seeds) {
    return seeds.front().played() >= stop && stop < seeds.front().config.length();
  });
  std::ranges::stable_sort(queue, {}, [&](const SeedGroup& seeds) {
    return seeds.front().config.seed - study.variants[seeds.front().variant].config.seed;
  });
  return queue;
}

int seeds_in(const std::vector<SeedGroup>& queue) {
  int count = 0;
  for (const SeedGroup& seeds : queue) count += static_cast<int>(seeds.size());
  return count;
}

bool for_gpu(const Workers& workers, const SeedGroup& seeds) {
  return !workers.gpus.empty() &&
         !rl::algorithm_named(seeds.front().config.training.algorithm).runs_on_host();
}

/// Trains the queue on all the workers, and returns the seconds that each population took.
std::vector<double> train_queue(const Workers& workers, const Study& study,
                                const std::vector<SeedGroup>& queue, const Callbacks& callbacks) {
  if (queue.empty()) return {};
  double played = 0;
  for (const SeedGroup& seeds : queue)
    played += static_cast<double>(seeds.size()) * std::min(seeds.front().config.length(), workers.stop);

  SharedProgress progress(
      callbacks, played,
      workers.leads ? score_heading(queue.front().front().config.kind()) + "       left" : "");
  std::atomic<bool> failed = false;
  const auto go_on = [&] { return !failed && !callbacks.should_stop(); };
  std::vector<Device> devices = workers.gpus;
  devices.resize(devices.size() + workers.threads, Device::cpu());
  std::vector<std::atomic<bool>> taken(queue.size());
  std::vector<double> seconds(queue.size());
  const auto work = [&](std::size_t worker) {
    try {
      for (std::size_t i = 0; i < queue.size() && go_on(); ++i) {
        if (for_gpu(workers, queue[i]) != devices[worker].is_cuda() || taken[i].exchange(true)) continue;
        const Stopwatch stopwatch;
        const int most = max_seeds_in_memory(queue[i], devices[worker],
                                             study.variants[queue[i].front().variant].task->environment());
        for (const SeedGroup& seeds : split(queue[i], most)) {
          if (go_on()) train_population(workers, study, seeds, devices[worker], progress, go_on);
        }
        seconds[i] = stopwatch.seconds();
      }
    } catch (const std::exception&) {
      failed = true;
      throw;
    }
  };
  // Workers are long-lived and may block on a GPU, so they get their own threads instead of the pool's.
  std::vector<std::future<void>> others;
  for (std::size_t worker = 1; worker < devices.size(); ++worker)
    others.push_back(std::async(std::launch::async, work, worker));
  work(0);
  for (std::future<void>& other : others) other.get();
  if (callbacks.should_stop())
    throw std::runtime_error("stopped and saved; the same command goes on from here");
  return seconds;
}

}  // namespace

std::vector<SeedGroup> populations_of(const Study& study, const std::filesystem::path& folder, int most) {
  std::vector<SeedGroup> all;
  std::map<Fingerprint, std::size_t> open;  // per shape, the index of the population being filled
  for (int number = 0; const Variant& variant : study.variants) {
    const bool shares = most > 1 && !rl::algorithm_named(variant.config.training.algorithm).runs_on_host();
    for (const Config& own : variant.config.each_seed()) {
      std::size_t index = all.size();
      if (shares) {
        std::size_t& latest =
            open.try_emplace(shape_of(own, variant.takes_varied_knobs), index).first->second;
        if (latest < all.size() && std::ssize(all[latest]) == most) latest = index;
        index = latest;
      }
      all.resize(std::max(all.size(), index + 1));
      all[index].push_back(
          {.config = own, .folder = RunFolder(folder / variant.folder).of_seed(own.seed), .variant = number});
    }
    ++number;
  }
  return all;
}

ExpectedTime expected_time(const Study& study, const std::vector<SeedGroup>& populations) {
  ExpectedTime total{0, 0, 0};
  double on_one_core = 0;
  for (const SeedGroup& seeds : populations) {
    const Config& config = seeds.front().config;
    if (rl::algorithm_named(config.training.algorithm).runs_on_host()) continue;
    const ExpectedTime own = expected_training_time(
        config, static_cast<int>(seeds.size()), study.variants[seeds.front().variant].task->environment());
    total.parts += own.parts;
    total.on_gpu += own.on_gpu;
    on_one_core += own.on_cpu(1);
  }
  total.part_on_one_core = on_one_core / std::max(total.parts, 1);
  return total;
}

void try_learners(Study& study) {
  for (Variant& variant : study.variants) {
    try {
      Config trial = variant.config;
      trial.pretraining.episodes = std::min(trial.pretraining.episodes, 1);
      trial.pretraining.updates = 1;
      rl::Trainer trainer(Device::cpu(), variant.task->environment(), trial.training,
                          {trial.learner_settings().front()}, 1);
      warm_start(trial, *variant.task, trainer);
      const rl::Spaces& spaces = variant.task->environment().spaces();
      hash_losses(variant.config, spaces, Device::cpu());
      variant.takes_varied_knobs =
          knobs_differ(study, trial) && rl::takes_varied_knobs(spaces, trial.training);
    } catch (const InputError& error) {
      throw InputError("in the variant '{}': {}", variant.name, message_of(error));
    }
  }
}

int Workers::train(const Study& study, std::vector<SeedGroup> populations, const Callbacks& callbacks) const {
  const std::vector<SeedGroup> queue = queue_of(study, std::move(populations), stop);
  train_queue(*this, study, queue, callbacks);
  return seeds_in(queue);
}

Workers::Estimate Workers::estimate(const Study& study, std::vector<SeedGroup> populations,
                                    const Callbacks& callbacks) const {
  std::vector<SeedGroup> next, rest;
  std::map<int, std::size_t> next_of;  // by variant
  for (SeedGroup& seeds : queue_of(study, std::move(populations), stop))
    (next_of.try_emplace(seeds.front().variant, next.size()).second ? next : rest)
        .push_back(std::move(seeds));
  const std::vector<double> seconds = train_queue(*this, study, next, callbacks);

  const auto to_play = [](const SeedGroup& seeds) {
    return std::max(seeds.front().config.length() - seeds.front().played(), 1);
  };
  double on_gpus = 0, on_threads = 0, longest = 0;
  for (const SeedGroup& seeds : rest) {
    const std::size_t timed = next_of[seeds.front().variant];
    const double own = seconds[timed] / to_play(next[timed]) * to_play(seeds);
    if (for_gpu(*this, seeds)) {
      on_gpus += own / static_cast<double>(gpus.size());
    } else {
      on_threads += own / threads;
    }
    longest = std::max(longest, own);
  }
  return {seeds_in(next), std::max({on_gpus, on_threads, longest})};
}

}  // namespace acerlab::lab
