// Populations that train on the simulator, which on a GPU plays whole dialogues in one launch and suits any
// stream.
#include "rl/population.h"

#include <future>

#include "rl/trainer.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"
#include "tests/sim/streams.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"
#include "tests/support/episodes.h"

namespace acerlab::test {
namespace {

class OnSimulator : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!GetParam().is_cuda) GTEST_SKIP() << "only for CUDA";
  }
};
INSTANTIATE_TEST_SUITE_P(, OnSimulator, ::testing::ValuesIn(backends()), ::testing::PrintToStringParamName());

sim::Simulator noisy_restaurants(bool master = true) {
  return {sim::restaurants(), {.env = 3, .master_actions = master}};
}

std::vector<rl::LearnerSettings> seeds_up_to(int count) {
  std::vector<rl::LearnerSettings> learners(count, {.exploration = {0.5F, 0.5F}});
  for (int i = 0; i < count; ++i) learners[i].seed = i;
  return learners;
}

rl::Settings tiny_settings() {
  return {.architecture = {{4}}, .weight_deviation = 0.5F, .batch_episodes = 1, .replay_episodes = 2};
}

TEST_P(OnSimulator, ReplayAndEvaluationGetWhatTheyDoOnTheCpu) {
  struct Variant {
    bool master;
    rl::Settings settings;
  };
  for (auto [master, settings] :
       {Variant{true, {}}, Variant{false, {.architecture = {{400}}, .acting = rl::Acting::kSampled}},
        Variant{true, {.architecture = {{9, 20, 7}, PayloadHead::kJoint}, .acting = rl::Acting::kSampled}},
        Variant{true, {.algorithm = "dqn", .architecture = {{8}}}}}) {
    const sim::Simulator simulator = noisy_restaurants(master);
    settings.weight_deviation = 0.2F;
    settings.episodes_per_step = 2;
    settings.replay_episodes = 3;
    settings.updates_per_step = 0;
    rl::Population here(Device::cpu(), simulator, settings, seeds_up_to(2));
    rl::Population there(device(), simulator, settings, seeds_up_to(2));
    here.train(4);
    there.train(4);
    const auto expected = here.evaluate(3);
    const auto actual = there.evaluate(3);
    for (int learner = 0; learner < 2; ++learner) {
      // Only μ is rounded. It is at most 1, and comes of sums of a few hundred terms.
      EXPECT_TRUE(near(numbers_in(there.replay().episodes(learner)),
                       numbers_in(here.replay().episodes(learner)), 1e-5));
      EXPECT_EQ(actual[learner].reward.mean, expected[learner].reward.mean);
      EXPECT_EQ(actual[learner].turns.mean, expected[learner].turns.mean);
    }
  }
}

TEST_P(OnSimulator, WithTheTunedKernelsDialoguesAreOneLaunch) {
  const sim::Simulator simulator = noisy_restaurants();
  rl::Population population(device(), simulator, tiny_settings(), seeds_up_to(2));
  const auto count = [](const std::string& op, const std::function<void()>& work) {
    return std::ranges::count(launches_of(work), op, [](const auto& launch) { return launch.first; });
  };
  const bool tuned = device().kernels() == Kernels::kTuned;
  EXPECT_EQ(count("play_dialogues", [&] { population.step(); }), tuned ? 1 : 0);
  EXPECT_EQ(count("step_dialogues", [&] { population.step(); }), tuned ? 0 : 25);
  EXPECT_EQ(count("play_dialogues", [&] { population.evaluate(3); }), tuned ? 1 : 0);
}

TEST_P(OnSimulator, GroupsOnTheirOwnStreamsLearnAsOnePopulationDoes) {
  const auto sizes = [](int learners) {
    std::vector<int> all;
    for (const rl::Placement& group : rl::place_learners(device(), learners, true)) all.push_back(group.size);
    return all;
  };
  const bool tuned = device().kernels() == Kernels::kTuned;
  EXPECT_EQ(sizes(127), std::vector{127});
  EXPECT_EQ(sizes(256), tuned ? std::vector(4, 64) : std::vector{256});
  EXPECT_EQ(sizes(1001), tuned ? (std::vector{251, 250, 250, 250}) : std::vector{1001});
  if (!is_main_gpu()) return;

  constexpr int kLearners =
      129;  // groups of 65 and 64, with too few rows for other kernels than all would have
  const sim::Simulator simulator = noisy_restaurants();
  rl::Trainer trainer(device(), simulator, tiny_settings(), seeds_up_to(kLearners), 1);
  rl::Population whole(device(), simulator, tiny_settings(), seeds_up_to(kLearners));
  trainer.train(1);
  whole.train(1);
  EXPECT_TRUE(std::ranges::equal(trainer.policies(), whole.policies(), {}, &rl::Policy::weights,
                                 &rl::Policy::weights));
  for (const int learner : {0, 64, 65, 128}) {
    ArrayFile saved = trainer.checkpoint(learner);
    saved.metadata.clear();
    EXPECT_EQ(saved.checksum(), whole.checkpoint(learner).checksum()) << learner;
  }
}

TEST_P(OnSimulator, ACopyStandsStillWhileItsLearnersTrainOn) {
  if (device().kernels() == Kernels::kPlain) GTEST_SKIP() << "the plain kernels make no copies";
  using CopyFor = rl::Trainer::CopyFor;
  const sim::Simulator simulator = noisy_restaurants();
  rl::Trainer trainer(device(), simulator, tiny_settings(), seeds_up_to(2), 1);
  trainer.train(1);
  const float reward = trainer.evaluate(2)[1].reward.mean;
  const auto weights = trainer.policies()[1].weights;
  const auto checksum = trainer.checkpoint(1).checksum();
  const auto snapshot = trainer.copy(CopyFor::kSnapshot);
  const auto checkpoint = trainer.copy(CopyFor::kCheckpoint);

  auto training = std::async(std::launch::async, [&] { trainer.train(2); });
  EXPECT_EQ(snapshot->evaluate(2)[1].reward.mean, reward);
  training.get();
  EXPECT_NE(trainer.policies()[1].weights, weights);
  EXPECT_EQ(snapshot->policies()[1].weights, weights);
  EXPECT_EQ(checkpoint->checkpoint(1).checksum(), checksum);
  EXPECT_THROW(snapshot->checkpoint(1), std::invalid_argument);
}

TEST_P(OnSimulator, SnapshotsYieldToTraining) {
  if (!is_main_gpu()) GTEST_SKIP() << "once is enough";
  /// Notes the stream on which each batch of episodes is opened.
  struct Watched : sim::Simulator {
    using Simulator::Simulator;
    std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override {
      priorities.push_back(priority_of(device));
      return Simulator::open(device, learners, episodes);
    }
    mutable std::vector<int> priorities;
  };
  const Watched simulator(sim::restaurants(), {});
  const rl::Trainer trainer(device(), simulator, tiny_settings(), seeds_up_to(1), 1);
  trainer.copy(rl::Trainer::CopyFor::kSnapshot)->evaluate(1);
  ASSERT_EQ(simulator.priorities.size(), 2);
  EXPECT_LT(simulator.priorities[0], simulator.priorities[1]) << "in CUDA the lower number goes first";
}

}  // namespace
}  // namespace acerlab::test
