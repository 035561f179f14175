#include "rl/population.h"

#include "rl/per_learner.h"

namespace acerlab::rl {
namespace {

std::vector<Exploration> explorations(const Settings& settings,
                                      const std::vector<LearnerSettings>& learners) {
  if (!algorithm_named(settings.algorithm).has(Feature::kExploration))
    return {learners.size(), {.start = 0, .end = 0}};
  return of_each(learners, &LearnerSettings::exploration);
}

}  // namespace

Population::Population(Device device, const Environment& environment, const Settings& settings,
                       const std::vector<LearnerSettings>& learners, int others)
    : environment_(environment),
      settings_(effective_settings(settings)),
      others_(others),
      seeds_(per_learner(device, of_each(learners, &LearnerSettings::seed))),
      exploration_(per_learner(device, explorations(settings, learners))),
      learner_(device, environment.spaces(), settings, learners),
      replay_(environment.spaces(), learner_.model().space(), settings_, seeds_, Replay::Memory::kGrowing,
              learner_.model().state_size()),
      episodes_(environment.open(device, size(), settings.episodes_per_step)) {
  const ActorCritic& model = learner_.model();
  settings_.architecture.graph = model.graph();
  settings_.architecture.module = {};
  if (model.state_size() > 0 && environment.spaces().segment > 0)
    remembered_ = Tensor::filled(device, {size(), settings.episodes_per_step, model.state_size()}, 0.0F);
  if (remembered_ || !environment.recordable())
    pass_ = std::make_unique<ActingPass>(model, learner_.weights(), remembered_);
  if (const auto training = as_persistent(1)) {
    if (const auto plan = training->plan(device.stream())) persistent_steps_ = plan->most_steps;
  }
  if (settings_.recorded && !is_persistent()) record();
}

Population::Population(const Population& source, Device device, bool episodes)
    : environment_(source.environment_),
      settings_(source.settings_),
      seeds_(source.seeds_.copied_to(device)),
      learner_(source.learner_.copied_to(device)),
      replay_(source.replay_.copied_to(device, episodes)),
      remembered_(source.remembered_.copied_to(device)),
      episodes_(episodes ? source.episodes_->copied_to(device) : nullptr) {}

void Population::record() {
  recorded_moves_ = replay_.moves();
  recording_.reset();  // free the old recording first, since it keeps the old replay buffer alive
  recording_.emplace(
      device(),
      [this] {
        if (environment_.recordable()) launch_play();
        launch_updates();
      },
      settings_.fused ? Fusion::kOn : Fusion::kOff);
}

int Population::reserve_steps(int wanted) {
  if (reserved_steps_ == 0) reserved_steps_ = replay_.reserve();
  const int steps = std::min(wanted, reserved_steps_);
  reserved_steps_ -= steps;
  return steps;
}

void Population::step() {
  reserve_steps(1);
  if (settings_.recorded && (!recording_ || recorded_moves_ != replay_.moves())) record();
  if (!recording_ || !environment_.recordable()) launch_play();
  recording_ ? recording_->replay() : launch_updates();
}

std::optional<kernels::PersistentTraining> Population::as_persistent(int steps) const {
  const bool is_its_update = algorithm_named(settings_.algorithm).engine.persistent &&
                             learner_.model().shared() != nullptr &&
                             settings_.trust_region == TrustRegion::kOff && !settings_.bounds_targets &&
                             !learner_.optimiser().needs_more_than_a_piece();
  if (!is_its_update || !settings_.recorded || !settings_.persistent ||
      !episodes_->offers_persistent_training())
    return {};
  const TrainingHooks training = hooks();
  const auto agent =
      as_rollout(learner_.model(), learner_.weights(), *episodes_, environment_.spaces().training_turns(),
                 {seeds_, replay_.committed()}, &training);
  if (!agent) return {};
  return {{*agent, steps, settings_.episodes_per_step, settings_.updates_per_step, replay_.batch_episodes(),
           settings_.trace, learner_.scalars().in<AcerScalars>(), learner_.optimiser().op(),
           replay_.committed().out<int>(), replay_.batches().out<int>(), replay_.steps().out<std::uint64_t>(),
           learner_.diagnostics().tensor().out(), others_}};
}

void Population::launch_play() const {
  const TrainingHooks training = hooks();
  play(learner_.model(), learner_.weights(), *episodes_, environment_.spaces().training_turns(),
       {seeds_, replay_.committed()}, &training);
}

void Population::launch_updates() const {
  for (int i = 0; i < settings_.updates_per_step; ++i) {
    const Batch batch = replay_.sample();
    replay_.refresh(batch, learner_.update(batch).states);
  }
}

void Population::train(int episodes) {
  for (int left = kernels::ceil_div(episodes, settings_.episodes_per_step); left > 0;) {
    if (is_persistent()) {
      const int steps = reserve_steps(std::min(left, persistent_steps_));
      episodes_->train_persistently(as_persistent(steps).value());
      left -= steps;
    } else {
      step();
      --left;
    }
  }
  device().synchronize();
  episodes_->require_sound(seeds_);
}

std::vector<Evaluation> Population::evaluate(int episodes) const {
  return rl::evaluate(environment_, learner_.model(), learner_.weights(), seeds_, episodes);
}

std::vector<Policy> Population::policies() const {
  const std::vector<float> weights = learner_.weights().to_host();
  std::vector<Policy> result;
  for (auto row = weights.begin(); row != weights.end(); row += learner_.weights().cols())
    result.push_back({environment_.spaces(),
                      settings_.architecture,
                      {row, row + learner_.weights().cols()},
                      settings_.algorithm});
  return result;
}

}  // namespace acerlab::rl
