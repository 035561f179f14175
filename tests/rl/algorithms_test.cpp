// A2C, DQN and imitation, and what every algorithm must do.
#include <algorithm>
#include <array>
#include <cmath>

#include "rl/agent.h"
#include "rl/per_learner.h"
#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

using rl::Settings;

ACERLAB_BACKEND_SUITE(OtherAlgorithms)

/// Four places in a row. One may cash in, which ends the episode, or pay 1 to move. Moving on works 4 times
/// in 5.
class Ledge : public rl::Environment {
 public:
  static constexpr int kPlaces = 4, kCash = 0, kOn = 1, kBack = 2;
  static constexpr std::array<float, kPlaces> kPrizes{9, 1, 2, 10};
  static constexpr float kGrip = 0.8F, kDiscount = 0.9F;

  static std::vector<float> mask(int place) {
    return {1, place < kPlaces - 1 ? 1.0F : 0, place > 0 ? 1.0F : 0};
  }

  /// By value iteration. A move that is masked has −∞.
  static std::array<std::array<double, 3>, kPlaces> best_q() {
    std::array<std::array<double, 3>, kPlaces> q{};
    const auto value = [&](int place) {
      return place < 0 || place == kPlaces ? -HUGE_VAL : std::ranges::max(q[place]);
    };
    for (int sweep = 0; sweep < 200; ++sweep) {
      for (int place = 0; place < kPlaces; ++place) {
        q[place] = {kPrizes[place], -1 + kDiscount * (kGrip * value(place + 1) + (1 - kGrip) * value(place)),
                    -1 + kDiscount * value(place - 1)};
      }
    }
    return q;
  }

  const rl::Spaces& spaces() const override { return spaces_; }
  bool recordable() const override { return false; }
  std::unique_ptr<rl::Episodes> open(Device /*device*/, int /*learners*/, int episodes) const override {
    return std::make_unique<Walkers>(episodes);
  }

 private:
  class Walkers : public rl::Episodes {
   public:
    explicit Walkers(int count) : cells_(count), outcomes_(count) {}

    rl::TimeStep reset(const Tensor& seeds, const Tensor& first, rl::Purpose purpose) override {
      random_ = kernels::Random(seeds.to_host<std::uint64_t>()[0], purpose, first.to_host<int>()[0]);
      for (kernels::Cell& cell : cells_) cell = {random_.below(kPlaces), 1};
      std::ranges::fill(outcomes_, rl::Outcome{});
      return now();
    }

    rl::TimeStep step(const Tensor& actions) override {
      for (int i = 0; const rl::Action action : actions.to_host<rl::Action>()) {
        int& place = cells_[i].index;
        rl::Outcome& outcome = outcomes_[i++];
        if (outcome.status != rl::Status::kRunning) {
          outcome.reward = 0;
        } else if (action.summary == kCash) {
          outcome = {kPrizes.at(place), rl::Status::kTerminal, true};
        } else {
          place += action.summary == kBack ? -1 : static_cast<int>(random_.chance(kGrip));
          outcome.reward = -1;
        }
      }
      return now();
    }

   private:
    rl::TimeStep now() const {
      const Device cpu = Device::cpu();
      const Shape rows{static_cast<int>(cells_.size()), 1};
      std::vector<float> masks;
      for (const kernels::Cell cell : cells_) std::ranges::copy(mask(cell.index), std::back_inserter(masks));
      return {{Tensor::from_host(cpu, rows, cells_), Tensor::filled(cpu, rows, 1), kPlaces},
              Tensor::from_host(cpu, rows.with(kCols, 3), masks),
              Tensor::from_host(cpu, rows, outcomes_)};
    }

    kernels::Random random_;
    std::vector<kernels::Cell> cells_;
    std::vector<rl::Outcome> outcomes_;
  };

  rl::Spaces spaces_{
      {"at=0", "at=1", "at=2", "at=3"}, 1, {"cash", "on", "back"}, {false, false, false}, {}, 4};
};

TEST(SmallMdp, EachLearnerFindsThePolicyOfValueIteration) {
  const Ledge ledge;
  const auto q = Ledge::best_q();
  for (const auto& [name, target] : {std::pair{"dqn", 0}, {"dqn", 1}, {"a2c", 0}, {"a2c-er", 0}}) {
    Settings settings{.algorithm = name};
    SCOPED_TRACE(settings.algorithm);
    settings.architecture.hidden = {32};
    settings.weight_deviation = 0.3F;
    settings.episodes_per_step = 16;
    const rl::LearnerSettings learner{
        1,
        {.discount = Ledge::kDiscount, .trace_lambda = 0.5F, .entropy_weight = 0.1F, .reward_scale = 0.2F},
        {0.005F, 0.9F, 100},
        {0.7F, 0.7F},
        {{"q-target", target}}};
    rl::Trainer trainer(Device::cpu(), ledge, settings, {learner}, 1);
    trainer.train(16 * 600);
    const rl::Agent agent(trainer.policies()[0]);
    std::vector<int> best;
    for (int place = 0; place < Ledge::kPlaces; ++place) {
      const std::vector<kernels::Cell> cells{{place, 1}};
      best.push_back(static_cast<int>(std::ranges::max_element(q[place]) - q[place].begin()));
      EXPECT_EQ(agent.act(cells, Ledge::mask(place)).summary, best.back()) << "at " << place;
      if (settings.algorithm != "dqn") continue;
      // A move on lands up to 2.2 apart in value, and replay holds some 200 of each: a standard error of
      // 0.06.
      for (const rl::RatedAction& rated : agent.likeliest(cells, Ledge::mask(place), 3))
        EXPECT_TRUE(near(rated.q / 0.2, q[place][rated.action.summary], 0.25)) << "at " << place;
    }
    EXPECT_EQ(best, (std::vector{Ledge::kCash, Ledge::kBack, Ledge::kOn, Ledge::kCash}));
  }
}

/// The critic's targets for one episode, from a network whose last head puts out these numbers whatever it
/// sees.
std::vector<float> targets(Device device, const Settings& settings, const rl::HostEpisode& episode,
                           const AcerScalars& scalars, const std::vector<float>& outputs,
                           const std::vector<float>& average = {}, int q_target = 0) {
  const Ledge ledge;
  const rl::Learner learner(device, ledge.spaces(), settings,
                            {{.acer = scalars, .knobs = {{"q-target", q_target}}}});
  for (const auto& [tensor, biases] : {std::pair(learner.weights(), outputs), {learner.average(), average}}) {
    std::vector<float> flat(tensor.cols());
    if (!biases.empty())
      std::ranges::copy(biases, learner.model().parameters().layers().back().biases(flat.data()).data);
    tensor.assign(flat);
  }
  rl::Replay replay(ledge.spaces(), learner.model().space(), settings,
                    rl::per_learner<std::uint64_t>(device, {0}));
  replay.assign(0, {episode});
  std::vector<float> found = learner.update(replay.sample()).targets.to_host();
  found.resize(std::ranges::count(episode, 1, [](const rl::HostTurn& host) { return host.turn.acted; }));
  return found;
}

rl::HostTurn turn(std::vector<float> mask, const Turn& taken) { return {{{0, 1}}, std::move(mask), taken}; }

TEST_P(OtherAlgorithms, DqnTakesTheBestAllowedActionOfTheTargetNetwork) {
  const rl::HostEpisode episode{turn({1, 1, 1}, {.reward = -1, .acted = 1}),
                                turn({0, 1, 1}, {.summary = 1, .reward = 19, .acted = 1})};
  Settings settings = small_settings();
  settings.algorithm = "dqn";
  const auto found = [&](int q_target) {
    return targets(device(), settings, episode, {.reward_scale = 1}, {9, 3, 4}, {100, 2, 1}, q_target);
  };
  EXPECT_TRUE(near(found(0), {0.98, 19}, 1e-5));
  EXPECT_TRUE(near(found(1), {-0.01, 19}, 1e-5));
}

TEST_P(OtherAlgorithms, BoundedTargetsStayWithinTheReturnsThatTheRewardsAllow) {
  const rl::HostEpisode episode{turn({1, 1, 1}, {.epsilon = 1, .reward = -1, .acted = 1}),
                                turn({0, 1, 1}, {.summary = 1, .epsilon = 1, .reward = 19, .acted = 1})};
  const AcerScalars scalars{.discount = 0.5F, .trace_lambda = 0, .reward_scale = 2};
  for (const char* const algorithm : {"acer", "acer-composed"}) {
    Settings settings = small_settings();
    settings.algorithm = algorithm;
    EXPECT_TRUE(near(targets(device(), settings, episode, scalars, {0, 200, 300}), {123, 38}, 1e-4));
    settings.bounds_targets = true;
    EXPECT_TRUE(near(targets(device(), settings, episode, scalars, {0, 200, 300}), {76, 38}, 1e-4));
    EXPECT_TRUE(near(targets(device(), settings, episode, scalars, {0, -200, -300}), {-4, 38}, 1e-4));
    EXPECT_TRUE(near(targets(device(), settings, episode, scalars, {0, 20, 30}), {10.5, 38}, 1e-4));
  }
}

TEST_P(OtherAlgorithms, A2cTakesLambdaReturnsAndCutsThemByTheImportanceWeight) {
  // V is 10, and π is uniform. In the second turn μ was 1, so ρ is ½; in the third it was ¼, so ρ is 2.
  rl::HostEpisode episode{turn({1, 1, 0}, {.epsilon = 1, .reward = -1, .acted = 1}),
                          turn({1, 1, 0}, {.epsilon = 0, .reward = -1, .acted = 1}),
                          turn({1, 1, 0}, {.summary = 1, .epsilon = 0.5F, .reward = 18, .acted = 1})};
  Settings settings = small_settings();
  settings.algorithm = "a2c-er";
  const auto found = [&](float lambda) {
    return targets(device(), settings, episode, {.discount = 1, .trace_lambda = lambda, .reward_scale = 1},
                   {10});
  };
  EXPECT_TRUE(near(found(0), {9, 9, 18}, 1e-5));
  EXPECT_TRUE(near(found(0.5F), {9.75, 13, 18}, 1e-5));
  EXPECT_TRUE(near(found(1), {12.5, 17, 18}, 1e-5));
  episode.back().turn = {.epsilon = 1, .acted = 0};  // cut short
  EXPECT_TRUE(near(found(1), {8.5, 9}, 1e-5));
}

Settings small(const rl::Algorithm& algorithm) {
  Settings settings = small_settings();
  settings.algorithm = algorithm.name;
  settings.episodes_per_step = 2;
  return settings;
}

TEST_P(OtherAlgorithms, EachDeviceAgreesWithTheCpu) {
  for (const char* const name : {"a2c", "a2c-er", "dqn", "enac", "enac-er"}) {
    const Corridor corridor({.doors = 1, .limits = {2, 3, 3}, .on_host = name == std::string("a2c-er")});
    const Settings settings = small(rl::algorithm_named(name));
    rl::Trainer trial(device(), corridor, settings, {learner_settings(0), learner_settings(1)}, 1);
    rl::Trainer reference(Device::cpu(), corridor, settings, {learner_settings(1)}, 1);
    const std::vector<float> first = weights_of(reference)[0];
    trial.train(4);
    reference.train(4);
    // Adam moves a weight by its rate however small the gradient, so the bound is on all of them together.
    double moved = 0;
    double apart = 0;
    const std::vector<float> expected = weights_of(reference)[0];
    const std::vector<float> actual = weights_of(trial)[1];
    for (std::size_t i = 0; i < first.size(); ++i) {
      moved += std::abs(expected[i] - first[i]);
      apart += std::abs(expected[i] - actual[i]);
    }
    EXPECT_LT(apart, 1e-3 * moved) << name;
  }
}

TEST(EveryAlgorithm, GoesOnFromACheckpointToTheSameBitsAndSavesItsPolicy) {
  const TemporaryFile file;
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    SCOPED_TRACE(algorithm.name);
    const Corridor corridor({.limits = {2, 3, 6}, .on_host = true, .slots = algorithm.name == "ktd" ? 0 : 2});
    const auto start = [&] {
      return rl::Trainer(Device::cpu(), corridor, small(algorithm), {learner_settings(1)}, 1);
    };
    const auto bytes = [&](const rl::Trainer& trainer) {
      trainer.checkpoint(0).write(file.path);
      return file.contents();
    };
    rl::Trainer unbroken = start();
    unbroken.train(8);
    const std::string halfway = bytes(unbroken);
    rl::Trainer resumed = start();
    resumed.restore([&](int) { return ArrayFile::read(file.path); });
    unbroken.train(8);
    resumed.train(8);
    EXPECT_TRUE(bytes(resumed) == bytes(unbroken));
    EXPECT_TRUE(bytes(resumed) != halfway);
    EXPECT_TRUE(resumed.diverged().empty());

    resumed.policies()[0].write(file.path);
    const rl::Policy read = rl::Policy::read(file.path, corridor.spaces());
    EXPECT_EQ(read.algorithm, algorithm.name);
    EXPECT_EQ(rl::evaluate(Device::cpu(), corridor, {read}, {learner_settings(1).seed}, 50)[0].reward.mean,
              unbroken.evaluate(50)[0].reward.mean);
    const rl::Agent agent(read);
    const std::vector<kernels::Cell> cells{{1, 1}, {Walk::kProgressCell, 1}};
    const std::vector<float> mask{0, 1, 1};
    double total = 0;
    for (const rl::RatedAction& rated : agent.likeliest(cells, mask, 100)) {
      total += rated.probability;
      EXPECT_NE(rated.action.summary, 0);
      if (rated.probability < 1) continue;
      EXPECT_EQ(rated.action.summary, agent.act(cells, mask).summary);
      EXPECT_EQ(rated.action.payload, agent.act(cells, mask).payload);
    }
    EXPECT_TRUE(near(total, 1, 1e-6));
  }
}

TEST(Imitation, AloneGivesEachNetworkThePolicyThatItWasShown) {
  const Corridor corridor({.doors = 1});
  std::vector<rl::Example> examples;
  for (int cue = 0; cue < 4; ++cue) {
    examples.push_back({{{cue, 1}, {Walk::kProgressCell, 0.5F}}, {1, 1, 0}, {cue % 2, 0}});
    examples.push_back(
        {{{cue, 1}, {Walk::kProgressCell, 1}}, {1, 1, 1}, {Walk::kAnswer, static_cast<std::uint64_t>(cue)}});
  }
  for (const char* const name : {"acer", "a2c", "dqn", "enac"}) {
    rl::Trainer trainer(Device::cpu(), corridor, {.algorithm = name, .replay_episodes = 1},
                        {learner_settings(0), learner_settings(1)}, 2);
    EXPECT_LT(trainer.evaluate(20)[1].reward.mean, 18);
    trainer.pretrain([&](int) { return examples; }, 200);
    EXPECT_EQ(trainer.evaluate(20)[1].reward.mean, 18) << name;
    EXPECT_EQ(trainer.episodes(), 0);
  }
  rl::Trainer gp(Device::cpu(), corridor, {.algorithm = "gp"}, {learner_settings(0)}, 1);
  EXPECT_TRUE(
      refuses<InputError>([&] { gp.pretrain([&](int) { return examples; }, 1); }, {"gp has no network"}));
}

}  // namespace
}  // namespace acerlab::test
