#include "lab/runs/training_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kernels/cpu/threads.h"
#include "lab/runs/run_folder.h"

namespace acerlab::lab {
namespace {

constexpr double kStrideSeconds = 0.25;

// By default, checkpoints take at most this fraction of the time and are at least a second apart.
constexpr double kCheckpointShare = 0.02;
constexpr double kGuessedCheckpointSeconds = 0.04;  // per learner, until the cost is measured

/// Returns the learners that have diverged but are not yet marked as such in `curves`.
std::vector<int> newly_diverged(const rl::Trainer& learners, const std::vector<Curve>& curves) {
  std::vector<int> found = learners.diverged();
  std::erase_if(found, [&](int learner) { return curves[learner].diverged; });
  return found;
}

bool has_ended(const auto& job) {
  return job.valid() && job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

Option checkpoint_option() {
  return {"checkpoint-seconds", "T", "Time between checkpoints; by default what keeps their cost to 2%",
          Type::kReal};
}

std::optional<double> checkpoint_seconds(const Settings& given) {
  if (!given.contains("checkpoint-seconds")) return {};
  return given.at("checkpoint-seconds").number<double>(kNotNegative);
}

TrainingLoop::TrainingLoop(SeedGroup seeds, rl::Trainer& trainer, const Hardware& hardware)
    : seeds_(std::move(seeds)), trainer_(trainer), hardware_(hardware), checkpoints_(seeds_) {
  hardware_.threads = std::min(hardware.threads, static_cast<int>(seeds_.size()));
  for (const SeedRun& seed : seeds_) {
    fingerprints_.push_back(fingerprint_with_files(seed.config));
    curves_.push_back({static_cast<std::uint64_t>(seed.config.seed)});
  }
  if (seeds_.front().checkpoint) resume();
}

void TrainingLoop::resume() {
  trainer_.restore([this](int learner) {
    auto [record, file] = seeds_[learner].folder.read_checkpoint();
    std::vector<Snapshot>& snapshots = curves_[learner].snapshots = record.curve.snapshots;
    // If the run was extended, drop its old final evaluation unless that falls on the regular schedule.
    const int before = snapshots.size() > 1 ? snapshots[snapshots.size() - 2].played : 0;
    if (!snapshots.empty() && snapshots.back().played != next_snapshot(before)) snapshots.pop_back();
    played_ = record.played;
    return std::move(file);
  });
  for (const int learner : trainer_.diverged()) curves_[learner].diverged = true;
  earlier_seconds_ = seeds_.front().folder.seconds();
}

// Snapshots (periodic evaluations) and checkpoints run in the background if possible, one of each at a time.
void TrainingLoop::train(int stop, std::optional<double> interval, const Hooks& hooks) {
  int played = this->played();
  // If the run was shortened to the length already trained, only its final evaluation remains to be done.
  std::shared_future<Evaluated> snapshot =
      begin_snapshot(played, played == schedule().length() && !complete());
  std::future<double> checkpoints;
  double checkpoint_cost = kGuessedCheckpointSeconds * static_cast<double>(seeds_.size());
  Stopwatch since_checkpoint;
  if (has_ended(snapshot)) finish_snapshot(snapshot, hooks);
  for (int stride = 1; !complete() && played < stop;) {
    const int due = next_snapshot(played);
    const int count = std::min({due, stop, whole_steps(played + stride)}) - played;
    const Stopwatch pace;
    // A CUDA fault surfaces on every stream, so the error message must mention any background job.
    const bool alone = !snapshot.valid() && !checkpoints.valid();
    with_fault_context(fmt::format("training on {}s {} to {}{}", schedule().unit(), played + 1,
                                   played + count, alone ? "" : ", or the snapshot beside it"),
                       hardware_.device, [&] {
                         schedule().steps ? trainer_.train_to_steps(played + count) : trainer_.train(count);
                       });
    played_ = played += count;
    // Early steps are faster because their batches are small, so the stride at most doubles each time.
    stride = static_cast<int>(
        std::clamp(count * kStrideSeconds / pace.seconds(), 1.0, std::min(2.0 * stride, 1e9)));

    if (played == due) {
      finish_snapshot(snapshot, hooks);
      snapshot = begin_snapshot(played, true);
    }
    if (hooks.holds_training || has_ended(snapshot)) finish_snapshot(snapshot, hooks);
    if (!hooks.go_on(played) || played == stop || complete()) break;
    if (!checkpoints.valid() &&
        since_checkpoint.seconds() >= interval.value_or(std::max(checkpoint_cost / kCheckpointShare, 1.0)))
      checkpoints = begin_checkpoints(played, snapshot);
    if (has_ended(checkpoints)) {
      checkpoint_cost = checkpoints.get();
      since_checkpoint = {};
    }
  }
  finish_snapshot(snapshot, hooks);
  if (checkpoints.valid()) checkpoints.get();
  if (complete()) return;
  snapshot = begin_snapshot(played, false);
  finish_snapshot(snapshot, hooks);
  if (!complete()) begin_checkpoints(played, snapshot).get();
}

bool TrainingLoop::complete() const {
  return std::ranges::all_of(curves_, [this](const Curve& curve) {
    return curve.diverged || curve.played() == schedule().length();
  });
}

// Writes result.json last, because its presence marks the seed as finished.
void TrainingLoop::finish(Keep keep) const {
  if (keep == Keep::kResult) {
    write_times();
  } else {
    begin_checkpoints(played(), {}).get();
  }
  kernels::cpu::parallel_for(static_cast<int>(seeds_.size()), hardware_.threads, [&](int i) {
    seeds_[i].folder.save_result_if_longer({fingerprints_[i], curves_[i], curves_[i].played()});
    if (keep == Keep::kResult) std::filesystem::remove(seeds_[i].folder.checkpoint());
  });
}

int TrainingLoop::next_snapshot(int played) const {
  const int every = schedule().eval_every;
  return std::min(whole_steps((played / every + 1) * every), schedule().length());
}

int TrainingLoop::whole_steps(int played) const {
  const int step = schedule().granularity();
  return (played + step - 1) / step * step;
}

template <class Read>
auto TrainingLoop::read_learners(rl::Trainer::CopyFor purpose, const std::string& step, Read read) const {
  auto copy = with_fault_context(step, hardware_.device, [&] { return trainer_.copy(purpose); });
  const bool copied = copy != nullptr;
  std::future job = std::async(copied ? std::launch::async : std::launch::deferred,
                               [this, step, read, copy = std::move(copy)]() mutable {
                                 const auto own = std::move(copy);  // frees the copy as soon as the job ends
                                 return with_fault_context(step, hardware_.device,
                                                           [&] { return read(own ? *own : trainer_); });
                               });
  if (!copied) job.wait();
  return job;
}

// Saves the policies and optionally evaluates them. A learner that has diverged keeps its last good policy.
std::shared_future<TrainingLoop::Evaluated> TrainingLoop::begin_snapshot(int played, bool evaluates) const {
  const std::vector<rl::Diagnostics> diagnostics =
      evaluates ? trainer_.diagnostics() : std::vector<rl::Diagnostics>();
  const std::vector<rl::Counters> counters = trainer_.counters();
  // An evaluation is regular if it falls on the schedule, so that a longer run would have it too.
  const bool is_regular = played % schedule().eval_every < schedule().granularity();
  if (evaluates && is_regular) trainer_.clear_diagnostics();
  const auto take = [this, played, evaluates, is_regular, diagnostics, counters,
                     curves = curves_](const rl::Trainer& learners) {
    Evaluated found{.curves = curves};
    for (const int learner : newly_diverged(learners, curves)) {
      found.curves[learner].diverged = true;
      found.lost.push_back(curves[learner].seed);
    }
    const std::vector<rl::Policy> policies = learners.policies();
    std::future written = std::async(std::launch::async, [&] {
      kernels::cpu::parallel_for(static_cast<int>(policies.size()), hardware_.threads, [&](int learner) {
        if (!found.curves[learner].diverged)
          seeds_[learner].folder.save_policy_if_newer(policies[learner],
                                                      {.settings = fingerprints_[learner], .played = played});
      });
    });
    Scores all;
    if (evaluates && !std::ranges::all_of(found.curves, &Curve::diverged))
      all = scores_of(learners.seeds(), learners.evaluate(schedule().eval_episodes));
    written.get();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (found.curves[i].diverged) continue;
      found.snapshots[all[i].seed] =
          found.curves[i].snapshots.emplace_back(Snapshot{played, all[i].score, counters[i], diagnostics[i]});
    }
    kernels::cpu::parallel_for(static_cast<int>(all.size()), hardware_.threads, [&](int i) {
      if (!found.curves[i].diverged)
        seeds_[i].folder.save_best_if_better(
            policies[i], {fingerprints_[i], {.snapshots = found.curves[i].snapshots}, played}, is_regular);
    });
    return found;
  };
  return read_learners(rl::Trainer::CopyFor::kSnapshot,
                       fmt::format("the snapshot after {}", counted(played, schedule().unit())), take);
}

void TrainingLoop::finish_snapshot(std::shared_future<Evaluated>& snapshot, const Hooks& hooks) {
  if (!snapshot.valid()) return;
  const auto [curves, lost, snapshots] = std::exchange(snapshot, {}).get();
  curves_ = curves;
  if (!lost.empty()) hooks.diverged(lost);
  if (!snapshots.empty()) hooks.snapshot(snapshots);
}

// Writes nothing while a divergence is unreported, so that results do not depend on checkpoint timing.
std::future<double> TrainingLoop::begin_checkpoints(int played,
                                                    const std::shared_future<Evaluated>& snapshot) const {
  const auto write = [this, played, snapshot, reported = curves_](const rl::Trainer& learners) {
    const std::vector<Curve>& curves = snapshot.valid() ? snapshot.get().curves : reported;
    const Stopwatch cost;
    if (!newly_diverged(learners, reported).empty()) return cost.seconds();
    checkpoints_.write([&](int learner) {
      ArrayFile file = learners.checkpoint(learner);
      TrainingRecord{fingerprints_[learner], curves[learner], played}.add_to(file);
      return file;
    });
    write_times();
    return cost.seconds();
  };
  return read_learners(rl::Trainer::CopyFor::kCheckpoint,
                       fmt::format("the checkpoint after {}", counted(played, schedule().unit())), write);
}

void TrainingLoop::write_times() const {
  const double share = earlier_seconds_ + stopwatch_.seconds() / static_cast<double>(seeds_.size());
  const std::string model = hardware_.model();
  kernels::cpu::parallel_for(static_cast<int>(seeds_.size()), hardware_.threads,
                             [&](int i) { seeds_[i].folder.write_time(share, model); });
}

}  // namespace acerlab::lab
