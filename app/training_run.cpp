#include "app/training_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/error.h"
#include "engine/threads.h"

namespace acerlab::app {
namespace {

constexpr double kStrideSeconds = 0.25;

// Unless an interval is given, checkpoints take this share of the time at most, and are a second apart.
constexpr double kCheckpointShare = 0.02;
constexpr double kGuessedCheckpointSeconds = 0.04;  // for one learner

constexpr std::string_view kSettingKey = "setting.";
constexpr const char* kSnapshots = "snapshots";
constexpr std::int64_t kSnapshotColumns = 4;

std::vector<std::filesystem::path> checkpoint_paths(const std::vector<Trainee>& trainees) {
  std::vector<std::filesystem::path> paths;
  for (const Trainee& trainee : trainees) paths.push_back(trainee.folder.checkpoint());
  return paths;
}

void store(ArrayFile& file, const Fingerprint& settings, const Curve& curve) {
  for (const auto& [name, text] : settings) file.metadata[fmt::format("{}{}", kSettingKey, name)] = text;
  std::vector<double> rows;
  for (const auto& [dialogues, score] : curve.points)
    rows.insert(rows.end(), {static_cast<double>(dialogues), score.success, score.reward, score.turns});
  file.set(kSnapshots, {std::ssize(curve.points), kSnapshotColumns}, rows);
}

Fingerprint stored_settings(const ArrayFile& file) {
  Fingerprint settings;
  for (const auto& [key, text] : file.metadata) {
    if (key.starts_with(kSettingKey)) settings[key.substr(kSettingKey.size())] = text;
  }
  return settings;
}

std::vector<Curve::Point> stored_points(const ArrayFile& file) {
  const std::vector rows = file.get<double>(kSnapshots, {file.sizes(kSnapshots).at(0), kSnapshotColumns});
  std::vector<Curve::Point> points;
  for (auto row = rows.begin(); row != rows.end(); row += kSnapshotColumns)
    points.push_back({static_cast<int>(row[0]), {row[1], row[2], row[3]}});
  return points;
}

/// The learners that have diverged, and whose curves do not yet say so.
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
  return {"checkpoint-seconds", "T", "Time between checkpoints; by default what keeps their cost to 2%"};
}

std::optional<double> checkpoint_seconds(const Arguments& flags) {
  if (!flags.contains("checkpoint-seconds")) return {};
  return flags.at("checkpoint-seconds").number<double>(kNotNegative);
}

TrainingRun::TrainingRun(std::vector<Trainee> trainees, rl::Trainer& trainer, const Hardware& hardware)
    : trainees_(std::move(trainees)),
      trainer_(trainer),
      hardware_(hardware),
      checkpoints_(checkpoint_paths(trainees_)) {
  hardware_.threads = std::min(hardware.threads, static_cast<int>(trainees_.size()));
  for (const Trainee& trainee : trainees_) {
    fingerprints_.push_back(fingerprint(trainee.config));
    curves_.push_back({static_cast<std::uint64_t>(trainee.config.seed)});
  }
}

void TrainingRun::resume() {
  trainer_.restore([this](int learner) {
    ArrayFile file = checkpoints_.read(learner);
    if (const std::string change = difference(stored_settings(file), fingerprints_[learner]); !change.empty())
      file.fail(fmt::format("it was made with {}; put that back", change));
    curves_[learner].points = stored_points(file);
    return file;
  });
  for (const int learner : trainer_.diverged()) curves_[learner].diverged = true;
  earlier_seconds_ = trainees_.front().folder.seconds();
}

bool TrainingRun::recall() {
  std::vector<Curve> results;
  for (const auto& [config, folder] : trainees_) {
    const std::optional<Curve> result = folder.result();
    if (!result) return false;
    if (!result->diverged && result->points.back().dialogues != config.dialogues) {
      throw InputError(fmt::format(
          "{} finished after {}, not {}; put that back, and train further with --init-from",
          folder.path().string(), counted(result->points.back().dialogues, config.unit()), config.dialogues));
    }
    results.push_back(*result);
  }
  curves_ = results;
  checkpoints_.remove();
  return true;
}

// Snapshots and checkpoints are jobs that run beside the training where they can. There is at most one of
// each.
void TrainingRun::train(int stop, std::optional<double> interval, const Watcher& watcher) {
  int played = dialogues();
  std::shared_future<Snapshot> snapshot = begin_snapshot(played, false);
  std::future<double> checkpoints;
  double checkpoint_cost = kGuessedCheckpointSeconds * static_cast<double>(trainees_.size());
  Stopwatch since_checkpoint;
  if (has_ended(snapshot)) finish_snapshot(snapshot, watcher);
  for (int stride = 1; !complete() && played < stop;) {
    const int due = next_snapshot(played);
    const int count = std::min({due, stop, whole_steps(played + stride)}) - played;
    const Stopwatch pace;
    // A fault on one stream shows on all.
    const bool alone = !snapshot.valid() && !checkpoints.valid();
    during(fmt::format("training on {}s {} to {}{}", schedule().unit(), played + 1, played + count,
                       alone ? "" : ", or the snapshot beside it"),
           hardware_.device, [&] { trainer_.train(count); });
    played += count;
    // The first steps have small batches, so a pace is trusted only twice as far.
    stride = static_cast<int>(std::clamp(count * kStrideSeconds / pace.seconds(), 1.0, 2.0 * stride));

    if (played == due) {
      finish_snapshot(snapshot, watcher);
      snapshot = begin_snapshot(played, true);
    }
    if (watcher.holds_training || has_ended(snapshot)) finish_snapshot(snapshot, watcher);
    if (!watcher.go_on(played) || played == stop || complete()) break;
    if (!checkpoints.valid() &&
        since_checkpoint.seconds() >= interval.value_or(std::max(checkpoint_cost / kCheckpointShare, 1.0)))
      checkpoints = begin_checkpoints(played, snapshot);
    if (has_ended(checkpoints)) {
      checkpoint_cost = checkpoints.get();
      since_checkpoint = {};
    }
  }
  finish_snapshot(snapshot, watcher);
  if (checkpoints.valid()) checkpoints.get();
  if (complete()) return;
  snapshot = begin_snapshot(played, false);
  finish_snapshot(snapshot, watcher);
  if (!complete()) begin_checkpoints(played, snapshot).get();
}

bool TrainingRun::complete() const {
  return std::ranges::all_of(curves_, [this](const Curve& curve) {
    return curve.diverged || (!curve.points.empty() && curve.points.back().dialogues == schedule().dialogues);
  });
}

void TrainingRun::finish() const {
  write_times();
  for (std::size_t i = 0; i < trainees_.size(); ++i) trainees_[i].folder.write_result(curves_[i]);
  checkpoints_.remove();
}

int TrainingRun::next_snapshot(int played) const {
  const int every = schedule().eval_every;
  return std::min(whole_steps((played / every + 1) * every), schedule().dialogues);
}

int TrainingRun::whole_steps(int dialogues) const {
  const int step = schedule().training.episodes_per_step;
  return (dialogues + step - 1) / step * step;
}

template <class Read>
auto TrainingRun::read_learners(rl::Trainer::CopyFor purpose, const std::string& step, Read read) const {
  auto copy = during(step, hardware_.device, [&] { return trainer_.copy(purpose); });
  const bool copied = copy != nullptr;
  std::future job =
      std::async(copied ? std::launch::async : std::launch::deferred,
                 [this, step, read, copy = std::move(copy)]() mutable {
                   const auto own = std::move(copy);  // so that its memory is free for the next one
                   return during(step, hardware_.device, [&] { return read(own ? *own : trainer_); });
                 });
  if (!copied) job.wait();
  return job;
}

// A learner that has diverged keeps its last good policy.
std::shared_future<TrainingRun::Snapshot> TrainingRun::begin_snapshot(int played, bool evaluates) const {
  const auto take = [this, played, evaluates, curves = curves_](const rl::Trainer& learners) {
    Snapshot found{.curves = curves, .dialogues = played};
    for (const int learner : newly_diverged(learners, curves)) {
      found.curves[learner].diverged = true;
      found.lost.push_back(curves[learner].seed);
    }
    const std::vector<rl::Policy> policies = learners.policies();
    parallel_for(static_cast<int>(policies.size()), hardware_.threads, [&](int learner) {
      if (!found.curves[learner].diverged) policies[learner].write(trainees_[learner].folder.policy());
    });
    if (!evaluates || std::ranges::all_of(found.curves, &Curve::diverged)) return found;
    const Scores all = scores_of(learners.seeds(), learners.evaluate(schedule().eval_dialogues));
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (found.curves[i].diverged) continue;
      found.curves[i].points.push_back({played, all[i].score});
      found.scores.push_back(all[i]);
    }
    return found;
  };
  return read_learners(rl::Trainer::CopyFor::kSnapshot,
                       fmt::format("the snapshot after {}", counted(played, schedule().unit())), take);
}

void TrainingRun::finish_snapshot(std::shared_future<Snapshot>& snapshot, const Watcher& watcher) {
  if (!snapshot.valid()) return;
  const auto [curves, lost, played, scores] = std::exchange(snapshot, {}).get();
  curves_ = curves;
  if (!lost.empty()) watcher.diverged(lost);
  if (!scores.empty()) watcher.snapshot(played, scores);
}

// Divergence is left for a snapshot to report first, so that its outcome does not depend on the clock.
std::future<double> TrainingRun::begin_checkpoints(int played,
                                                   const std::shared_future<Snapshot>& snapshot) const {
  const auto write = [this, snapshot, reported = curves_](const rl::Trainer& learners) {
    const std::vector<Curve>& curves = snapshot.valid() ? snapshot.get().curves : reported;
    const Stopwatch cost;
    if (!newly_diverged(learners, reported).empty()) return cost.seconds();
    checkpoints_.write([&](int learner) {
      ArrayFile file = learners.checkpoint(learner);
      store(file, fingerprints_[learner], curves[learner]);
      return file;
    });
    write_times();
    return cost.seconds();
  };
  return read_learners(rl::Trainer::CopyFor::kCheckpoint,
                       fmt::format("the checkpoint after {}", counted(played, schedule().unit())), write);
}

void TrainingRun::write_times() const {
  const double share = earlier_seconds_ + stopwatch_.seconds() / static_cast<double>(trainees_.size());
  for (const Trainee& trainee : trainees_) trainee.folder.write_time(share, hardware_.model());
}

}  // namespace acerlab::app
