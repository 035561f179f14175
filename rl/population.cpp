#include "rl/population.h"

#include "rl/per_learner.h"

namespace acerlab::rl {
namespace {

std::vector<Exploration> explorations(const Settings& settings,
                                      const std::vector<LearnerSettings>& learners) {
  if (algorithm_named(settings.algorithm).engine.on_policy) return {learners.size(), {.start = 0, .end = 0}};
  return of_each(learners, &LearnerSettings::exploration);
}

}  // namespace

Population::Population(Device device, const Environment& environment, const Settings& settings,
                       const std::vector<LearnerSettings>& learners)
    : environment_(environment),
      settings_(in_effect(settings)),
      seeds_(per_learner(device, of_each(learners, &LearnerSettings::seed))),
      exploration_(per_learner(device, explorations(settings, learners))),
      learner_(device, environment.spaces(), settings, learners),
      replay_(environment.spaces(), learner_.model().space(), settings_, seeds_),
      episodes_(environment.open(device, size(), settings.episodes_per_step)) {
  if (!settings_.recorded) return;
  recording_.emplace(device, [this] {
    if (environment_.recordable()) launch_play();
    launch_updates();
  });
}

Population::Population(const Population& source, Device device, bool episodes)
    : environment_(source.environment_),
      settings_(source.settings_),
      seeds_(source.seeds_.copied_to(device)),
      learner_(source.learner_.copied_to(device)),
      replay_(source.replay_.copied_to(device, episodes)) {}

void Population::step() const {
  if (!recording_ || !environment_.recordable()) launch_play();
  recording_ ? recording_->replay() : launch_updates();
}

void Population::launch_play() const {
  const TrainingHooks training{exploration_, settings_.acting, replay_};
  play(learner_.model(), learner_.weights(), *episodes_, environment_.spaces().training_turns(),
       {seeds_, replay_.committed()}, &training);
}

void Population::launch_updates() const {
  for (int i = 0; i < settings_.updates_per_step; ++i) learner_.update(replay_.sample());
}

void Population::train(int episodes) {
  for (int done = 0; done < episodes; done += settings_.episodes_per_step) step();
  device().synchronize();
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
