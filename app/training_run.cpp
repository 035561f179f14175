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

void TrainingRun::train(int stop, std::optional<double> interval, const Watcher& watcher) {
  save_policies(watcher);
  double checkpoint_cost = kGuessedCheckpointSeconds * static_cast<double>(trainees_.size());
  Stopwatch since_checkpoint;
  for (int stride = 1; !complete() && dialogues() < stop;) {
    const int start = dialogues();
    const int snapshot = next_snapshot();
    const int target = std::min({snapshot, stop, whole_steps(start + stride)});
    const Stopwatch pace;
    trainer_.train(target - start);
    // The first steps have small batches, so a pace is trusted only twice as far.
    stride =
        static_cast<int>(std::clamp((target - start) * kStrideSeconds / pace.seconds(), 1.0, 2.0 * stride));

    if (target == snapshot) take_snapshot(watcher);
    if (!watcher.go_on(target) || target == stop || complete()) break;
    if (since_checkpoint.seconds() < interval.value_or(std::max(checkpoint_cost / kCheckpointShare, 1.0)))
      continue;
    since_checkpoint = {};
    write_checkpoints();
    checkpoint_cost = std::exchange(since_checkpoint, {}).seconds();
  }
  if (complete()) return;
  save_policies(watcher);
  if (!complete()) write_checkpoints();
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

int TrainingRun::next_snapshot() const {
  const int every = schedule().eval_every;
  return std::min(whole_steps((dialogues() / every + 1) * every), schedule().dialogues);
}

int TrainingRun::whole_steps(int dialogues) const {
  const int step = schedule().training.episodes_per_step;
  return (dialogues + step - 1) / step * step;
}

std::vector<int> TrainingRun::newly_diverged() const {
  std::vector<int> learners = trainer_.diverged();
  std::erase_if(learners, [this](int learner) { return curves_[learner].diverged; });
  return learners;
}

// A learner that has diverged keeps its last good policy.
void TrainingRun::save_policies(const Watcher& watcher) {
  std::vector<std::uint64_t> lost;
  for (const int learner : newly_diverged()) {
    curves_[learner].diverged = true;
    lost.push_back(curves_[learner].seed);
  }
  const std::vector<rl::Policy> policies = trainer_.policies();
  parallel_for(static_cast<int>(policies.size()), hardware_.threads, [&](int learner) {
    if (!curves_[learner].diverged) policies[learner].write(trainees_[learner].folder.policy());
  });
  if (!lost.empty()) watcher.diverged(lost);
}

void TrainingRun::take_snapshot(const Watcher& watcher) {
  save_policies(watcher);
  if (complete()) return;
  const int played = dialogues();
  const Scores all = scores_of(trainer_.seeds(), trainer_.evaluate(schedule().eval_dialogues));
  Scores living;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (curves_[i].diverged) continue;
    curves_[i].points.push_back({played, all[i].score});
    living.push_back(all[i]);
  }
  watcher.snapshot(played, living);
}

// Divergence is left for the next snapshot to find, so that its outcome does not depend on the clock.
void TrainingRun::write_checkpoints() const {
  if (!newly_diverged().empty()) return;
  checkpoints_.write([this](int learner) {
    ArrayFile file = trainer_.checkpoint(learner);
    store(file, fingerprints_[learner], curves_[learner]);
    return file;
  });
  write_times();
}

void TrainingRun::write_times() const {
  const double share = earlier_seconds_ + stopwatch_.seconds() / static_cast<double>(trainees_.size());
  for (const Trainee& trainee : trainees_) trainee.folder.write_time(share, hardware_.model());
}

}  // namespace acerlab::app
