#include "bench/training.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "bench/updates.h"
#include "bench/workload.h"
#include "rl/trainer.h"

namespace acerlab::bench {
namespace {

constexpr int kTenfold = 10;

rl::Trainer trainer_of(const Training& run) {
  return {run.device, *run.simulator, run.settings, run.learner_settings(), run.threads};
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

/// Runs `work` in `count` forked processes, and waits for them all.
void in_processes(int count, const std::function<void()>& work) {
  std::vector<pid_t> children;
  for (int i = 0; i < count; ++i) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    [&]() noexcept { work(); }();  // an exception must not unwind into the parent's callers
    std::_Exit(EXIT_SUCCESS);
  }
  int failed = 0;
  for (const pid_t child : children) {
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) ++failed;
  }
  if (failed > 0)
    throw std::runtime_error(
        fmt::format("{} of {} copies of the run failed; try fewer --threads", failed, count));
}

}  // namespace

std::vector<rl::LearnerSettings> Training::learner_settings() const {
  std::vector<rl::LearnerSettings> all(
      learners, scalars.value_or(rl::LearnerSettings{.exploration = {.episodes = dialogues}}));
  for (std::size_t i = 0; i < all.size(); ++i) all[i].seed = i;
  return all;
}

Rate Training::time(double seconds) const {
  std::optional<rl::Trainer> trainer;
  const Rate rate =
      measure({.work = 1.0 * learners * dialogues,
               .round = [&] { trainer->train(dialogues); },
               .prepare = [&] { trainer.emplace(device, *simulator, settings, learner_settings(), threads); },
               .least_rounds = 1},
              seconds);
  if (!trainer->diverged().empty()) throw std::runtime_error("the run diverged, so its time means nothing");
  return rate;
}

bool Training::is_persistent() const { return device.is_cuda() && trainer_of(*this).is_persistent(); }

Rate time_simulator(Device device, const sim::Simulator& simulator, int dialogues, double seconds) {
  return measure(
      {1.0 * dialogues, [&] { simulator.score(sim::Baseline::kHandcrafted, dialogues, 0, device); }},
      seconds);
}

Ratio memory_growth(const Training& training) {
  constexpr int kLonger = 5;
  Training run = training;
  const int full = kernels::round_up(run.settings.replay_episodes, run.settings.episodes_per_step);
  run.dialogues = kLonger * full;
  rl::Trainer trainer = trainer_of(run);
  trainer.train(full);
  const double before = peak_megabytes();
  trainer.train(run.dialogues - full);
  return {"memory", fmt::format("peak memory, {} to {} dialogues", full, run.dialogues), before,
          peak_megabytes(), "MB"};
}

std::vector<Ratio> thread_scaling(Training training) {
  constexpr int kSeeds = 8;
  const int threads = training.threads;
  const auto rate_of = [&](int learners, int on_threads, std::vector<rl::Policy>& policies) {
    training.learners = learners;
    training.threads = on_threads;
    const double seconds = seconds_of([&] {
      rl::Trainer trainer = trainer_of(training);
      trainer.train(training.dialogues);
      policies = trainer.policies();
    });
    return 1.0 * learners * training.dialogues / seconds;
  };
  std::vector<rl::Policy> alone, serial, parallel;
  rate_of(1, 1, alone);
  const double one = rate_of(kSeeds, 1, serial);
  const double many = rate_of(kSeeds, threads, parallel);
  if (alone[0].weights != serial[0].weights ||
      !std::ranges::equal(serial, parallel, {}, &rl::Policy::weights, &rl::Policy::weights)) {
    throw std::runtime_error("a learner's weights depend on the threads or on the other learners");
  }
  const double copies = 1.0 * threads * kSeeds * training.dialogues /
                        seconds_of([&] { in_processes(threads, [&] { rate_of(kSeeds, 1, serial); }); });
  return {{"threads", fmt::format("{} seeds, 1 to {} threads", kSeeds, threads), one, many, "dialogues/s"},
          {"copies", fmt::format("{} seeds, 1 to {} one-thread processes", kSeeds, threads), one, copies,
           "dialogues/s"}};
}

std::vector<Ratio> tenfold_costs(Training training, double seconds) {
  training.threads = 1;
  const auto update_time = [&](int dialogues) {
    rl::Settings settings = training.settings;
    settings.batch_episodes = dialogues;
    Workload workload = Workload::from(builtin_workload(*training.simulator, settings));
    workload.run_as(settings);
    return 1e6 * training.learners /
           Updates(training.device, workload, training.learners, 1).time(seconds).median;
  };
  const auto run_time = [&](int learners, int dialogues) {
    Training run = training;
    run.learners = learners;
    run.dialogues = dialogues;
    return 1.0 * learners * dialogues / run.time(seconds).median;
  };
  const auto text = [](const char* what, int count) {
    return fmt::format("{} to {} {}", count, kTenfold * count, what);
  };
  const int batch = training.settings.batch_episodes;
  const int learners = training.learners;
  const int dialogues = training.dialogues;
  const double baseline = run_time(learners, dialogues);
  return {{"batch", "an update, " + text("dialogues a batch", batch), update_time(batch),
           update_time(kTenfold * batch), "us"},
          {"learners", "a run, " + text("learners", learners), baseline,
           run_time(kTenfold * learners, dialogues), "s"},
          {"dialogues", "a run, " + text("dialogues", dialogues), baseline,
           run_time(learners, kTenfold * dialogues), "s"}};
}

}  // namespace acerlab::bench
