#include "rl/host_group.h"

#include <algorithm>

#include "kernels/probe.h"
#include "rl/algorithm.h"

namespace acerlab::rl {
namespace {

using kernels::Tally;

template <class T>
Tensor one(const T& value) {
  return Tensor::filled(Device::cpu(), {1}, value);
}

Observed observed_in(const TimeStep& step) {
  std::vector<kernels::Cell> cells = step.observation.cells.to_host<kernels::Cell>();
  cells.resize(step.observation.counts.to_host<int>().front());
  return {std::move(cells), step.mask.to_host()};
}

class Player {
 public:
  Player(const Environment& environment, std::uint64_t seed, Purpose purpose)
      : episodes_(environment.open(Device::cpu(), 1, 1)),
        seed_(one(seed)),
        purpose_(purpose),
        horizon_(environment.spaces().horizon) {}

  /// `choose(observed, turn)` returns each action, and `watch` receives the resulting Experience.
  Tally play(int episode, auto choose, auto watch) const {
    Observed before = observed_in(episodes_->reset(seed_, one(episode), purpose_));
    Tally score{0, 0, 0, Status::kRunning};
    for (int turn = 0; score.status == Status::kRunning; ++turn) {
      const Action action = choose(before, turn);
      const TimeStep next = episodes_->step(one(action));
      auto [reward, status, success] = next.outcome.to_host<Outcome>().front();
      if (status == Status::kRunning && turn + 1 == horizon_) status = Status::kTruncated;
      Observed after = observed_in(next);
      watch(Experience{before, action, reward, status, after});
      score = {score.reward + reward, score.turns + 1, success ? 1.0F : 0.0F, status};
      before = std::move(after);
    }
    return score;
  }

 private:
  std::unique_ptr<Episodes> episodes_;
  Tensor seed_;
  Purpose purpose_;
  int horizon_;
};

class HostGroup : public LearnerGroup {
 public:
  HostGroup(const Environment& environment, const Settings& settings, const LearnerSettings& own)
      : environment_(environment),
        algorithm_(settings.algorithm),
        own_(own),
        learner_(algorithm_named(algorithm_).host.start(environment.spaces(), settings, own)),
        player_(environment, own.seed, Purpose::kTraining) {}

  int size() const override { return 1; }
  std::vector<int> episodes() const override { return {played_}; }
  std::vector<std::uint64_t> steps() const override { return {steps_}; }
  std::vector<bool> diverged() const override { return {learner_->diverged()}; }

  void train(int episodes) override {
    const auto explore = [this](const Observed& observed, int turn) {
      kernels::Random random(own_.seed, Purpose::kExploration, played_, turn);
      const kernels::Probe probe("choose");
      return learner_->explore(observed, random);
    };
    const auto learn = [this](Experience turn) {
      const kernels::Probe probe("learn");
      turn.reward *= own_.acer.reward_scale;
      learner_->learn(turn);
      ++steps_;
    };
    for (const int end = played_ + episodes; played_ < end; ++played_) player_.play(played_, explore, learn);
  }

  std::vector<Evaluation> evaluate(int episodes) const override {
    return rl::evaluate(Device::cpu(), environment_, policies(), {own_.seed}, episodes);
  }

  std::vector<Policy> policies() const override {
    return {Policy::of_arrays(environment_.spaces(), algorithm_, learner_->policy())};
  }

  ArrayFile checkpoint(int /*learner*/) const override {
    ArrayFile file = learner_->checkpoint();
    file.set("episodes", {1}, episodes());
    file.set("steps", {1}, steps());
    return file;
  }

  void restore(int /*learner*/, const ArrayFile& file) override {
    const int played = file.get<int>("episodes", {1}).front();
    if (played < 0) file.fail("its count of episodes is negative");
    learner_->restore(file);
    played_ = played;
    steps_ = steps_in(file).front();
  }

 private:
  const Environment& environment_;
  std::string algorithm_;
  LearnerSettings own_;
  std::unique_ptr<HostLearner> learner_;
  Player player_;
  int played_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace

Action best_of(std::span<const ActionValue> values) {
  return std::ranges::max_element(values, {}, &ActionValue::q)->action;
}

std::unique_ptr<LearnerGroup> host_group(const Environment& environment, const Settings& settings,
                                         const LearnerSettings& own) {
  return std::make_unique<HostGroup>(environment, settings, own);
}

Tensor test_on_host(const Environment& environment, const Policy& policy, std::uint64_t seed, int episodes,
                    const EpisodeCallback& on_episode) {
  const QFunction q = policy.q_function();
  const Player player(environment, seed, Purpose::kEvaluation);
  std::vector<Tally> scores;
  for (int episode = 0; episode < episodes; ++episode) {
    std::vector<Action> actions;
    scores.push_back(player.play(
        episode, [&](const Observed& observed, int /*turn*/) { return best_of(q(observed)); },
        [&](const Experience& turn) { actions.push_back(turn.action); }));
    if (on_episode) on_episode(0, episode, actions);
  }
  return Tensor::from_host(Device::cpu(), {episodes, 1}, scores);
}

}  // namespace acerlab::rl
