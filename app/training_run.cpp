#include "app/training_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "app/progress.h"
#include "engine/error.h"

namespace acerlab::app {

TrainingRun::TrainingRun(const Config& config, rl::Trainer& trainer, RunFolder folder)
    : config_(config), trainer_(trainer), folder_(std::move(folder)) {
  for (const rl::Member& member : config.members()) seeds_.push_back(member.seed);
}

void TrainingRun::start() { save_policies(); }

void TrainingRun::resume() {
  // The last checkpoint is written last and removed first, so it tells whether the others are there.
  if (!std::filesystem::exists(folder_.checkpoint(seeds_.back()))) {
    last_ = folder_.last_snapshot(config_.dialogues);
    if (complete()) return;
    throw InputError(fmt::format("there is no {}, which --stop-after writes; start again with --config {}",
                                 folder_.checkpoint(seeds_.back()).string(), folder_.config().string()));
  }
  trainer_.restore([this](int learner) { return ArrayFile::read(folder_.checkpoint(seeds_[learner])); });
  saved_ = trainer_.episodes();
  if (saved_ >= config_.dialogues) {
    throw InputError(fmt::format("{} plans {}, but the checkpoint has played {}; put the setting back",
                                 folder_.config().string(), counted(config_.dialogues, "dialogue"), saved_));
  }
  last_ = folder_.last_snapshot(saved_);
}

void TrainingRun::train(int stop) {
  if (complete()) return;
  folder_.rewind(dialogues());
  Progress progress(dialogues(), config_.dialogues, config_.unit() + 's');
  while (!complete() && dialogues() < stop) {
    const int snapshot = next_snapshot();
    const int target = std::min({snapshot, stop, whole_steps(dialogues() + progress.stride(dialogues()))});
    trainer_.train(target - dialogues());
    if (target == snapshot) {
      save_policies();
      last_ = {target, scores_of(seeds_, trainer_.evaluate(config_.eval_dialogues))};
      folder_.append(last_);
      progress.snapshot(target, last_.scores);
    }
    if (Progress::interrupted()) stop = target;
    if (target == stop && target != snapshot) save_policies();
    progress.advance(target);
  }

  const int learners = static_cast<int>(seeds_.size());
  for (int i = 0; i < learners; ++i) {
    if (complete()) {
      std::filesystem::remove(folder_.checkpoint(seeds_[learners - 1 - i]));
    } else {
      trainer_.checkpoint(i).write(folder_.checkpoint(seeds_[i]));
    }
  }
}

int TrainingRun::next_snapshot() const {
  const int due = (dialogues() / config_.eval_every + 1) * config_.eval_every;
  return std::min(whole_steps(due), config_.dialogues);
}

int TrainingRun::whole_steps(int dialogues) const {
  const int step = config_.training.episodes_per_step;
  return (dialogues + step - 1) / step * step;
}

void TrainingRun::save_policies() {
  const std::vector<int> diverged = trainer_.diverged();
  const std::vector<rl::Policy> policies = trainer_.policies();
  std::vector<std::uint64_t> lost;
  for (std::size_t i = 0; i < seeds_.size(); ++i) {
    if (std::ranges::count(diverged, static_cast<int>(i)) > 0) {
      lost.push_back(seeds_[i]);
    } else {
      policies[i].write(folder_.policy(seeds_[i]));
    }
  }
  if (!lost.empty()) {
    throw std::runtime_error(
        fmt::format("training diverged: the loss or weights of seed{} {} stopped being finite by dialogue "
                    "{}; {} is kept as "
                    "it was after {}; lower --learning-rate or --reward-scale",
                    lost.size() > 1 ? "s" : "", fmt::join(lost, ", "), dialogues(),
                    folder_.policy(lost.front()).string(), saved_));
  }
  saved_ = dialogues();
}

}  // namespace acerlab::app
