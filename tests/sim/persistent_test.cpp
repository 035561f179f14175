// The persistent kernel, against the ops that it stands for.
#include <cmath>

#include "rl/population.h"
#include "rl/trainer.h"
#include "sim/domains/random_tables.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"
#include "tests/support/episodes.h"

namespace acerlab::test {
namespace {

class PersistentKernel : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!GetParam().is_cuda || GetParam().kernels == Kernels::kPlain)
      GTEST_SKIP() << "only for the tuned kernels";
  }
};
INSTANTIATE_TEST_SUITE_P(, PersistentKernel, ::testing::ValuesIn(backends()),
                         ::testing::PrintToStringParamName());

sim::Simulator per_slot(const sim::Domain& domain, int env = 3, bool master = true) {
  return {domain, {.env = env, .master_actions = master, .belief = sim::BeliefKind::kPerSlot}};
}

using sim::restaurants;

/// The first random table that has at most so many payload slots.
sim::Domain narrow_table(int most_slots) {
  for (int number = 0;; ++number) {
    sim::Domain domain = sim::random_table(0, number);
    if (std::ssize(domain.requestable) - 1 <= most_slots) return domain;
  }
}

/// As the preset `general`, with a replay that soon wraps round.
rl::Settings general_settings() {
  return {.architecture = {.hidden = {16, 32}, .network = rl::NetworkKind::kShared},
          .weight_deviation = 0.3F,
          .trust_region = rl::TrustRegion::kOff,
          .acting = rl::Acting::kSampled,
          .batch_episodes = 2,
          .replay_episodes = 3,
          .updates_per_step = 2};
}

/// With c below 1 the bias correction is at work in every turn. The learners differ in every scalar.
std::vector<rl::LearnerSettings> differing_learners(int count) {
  std::vector<rl::LearnerSettings> learners;
  for (int i = 0; i < count; ++i) {
    const float more = 0.1F * static_cast<float>(i);
    learners.push_back({static_cast<std::uint64_t>(5 + i),
                        {0.97F - more, 0.9F - more, 0.5F + more, 1, 0.02F + more, 1 + more, 0.3F + more},
                        {0.003F + more / 100, 0.9F - more, 2 + i},
                        {0.3F + more, 0.1F + more, 4 + i}});
  }
  return learners;
}

/// The sum of the differences, as a share of the sum of the expected numbers.
double relative_distance(const std::vector<float>& actual, const std::vector<float>& expected) {
  double gap = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    gap += std::abs(actual.at(i) - expected[i]);
    size += std::abs(expected[i]);
  }
  return gap / size;
}

void expect_same_training(rl::Population& actual, rl::Population& expected, int episodes) {
  const std::vector<float> first = expected.learner().weights().to_host();
  actual.train(episodes);
  expected.train(episodes);
  const NamedTensors found = actual.learner().optimiser().state(),
                     right = expected.learner().optimiser().state();
  for (std::size_t i = 0; i < right.size(); ++i) {
    const auto& [name, tensor] = right[i];
    if (tensor.type() != DType::of<float>()) continue;
    std::vector<float> own = found[i].second.to_host(), other = tensor.to_host();
    for (std::size_t j = 0; (name == "weights" || name == "average") && j < first.size(); ++j)
      own[j] -= first[j], other[j] -= first[j];
    // Adam makes a whole step of a gradient that is only rounding: see lab/runs/self_check.cpp.
    EXPECT_LT(relative_distance(own, other), 1e-3) << name;
  }
  EXPECT_EQ(actual.episodes(), expected.episodes());
  EXPECT_EQ(actual.replay().batches().to_host<int>(), expected.replay().batches().to_host<int>());
  for (int learner = 0; learner < expected.size(); ++learner) {
    EXPECT_TRUE(near(numbers_in(actual.replay().episodes(learner)),
                     numbers_in(expected.replay().episodes(learner)), 1e-3));
    const rl::Diagnostics own = actual.diagnostics()[learner], other = expected.diagnostics()[learner];
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (std::isnan(own[i]) && std::isnan(other[i])) continue;  // there is no trust region
      EXPECT_TRUE(near(own[i], other[i], 1e-4 * other[i])) << rl::kDiagnosticNames[i];
    }
  }
}

void expect_trains_as_the_cpu(Device device, const sim::Simulator& simulator, const rl::Settings& settings,
                              int episodes, int learners = 1) {
  rl::Population persistent(device, simulator, settings, differing_learners(learners));
  rl::Population on_cpu(Device::cpu(), simulator, settings, differing_learners(learners));
  ASSERT_TRUE(persistent.is_persistent());
  expect_same_training(persistent, on_cpu, episodes);
}

TEST_P(PersistentKernel, TrainsAsTheCpuDoes) {
  expect_trains_as_the_cpu(device(), per_slot(restaurants()), general_settings(), 5, 2);
}

TEST_P(PersistentKernel, TrainsAsThePlainKernelsDo) {
  if (!is_main_gpu()) GTEST_SKIP() << "once is enough";
  const sim::Simulator simulator = per_slot(restaurants(), 1);
  rl::Population persistent(device(), simulator, general_settings(), differing_learners(1));
  rl::Population plain(device().with_kernels(Kernels::kPlain), simulator, general_settings(),
                       differing_learners(1));
  expect_same_training(persistent, plain, 3);
}

TEST_P(PersistentKernel, TakesEachKindOfActionTraceAndTable) {
  if (!is_main_gpu()) GTEST_SKIP() << "once is enough";
  rl::Settings settings = general_settings();
  settings.architecture.hidden = {5, 9};
  {
    SCOPED_TRACE("a table so narrow that every payload is visited");
    expect_trains_as_the_cpu(device(), per_slot(narrow_table(5)), settings, 3);
  }
  settings.acting = rl::Acting::kGreedy;
  settings.trace = rl::Trace::kTreeBackup;
  {
    SCOPED_TRACE("summary actions, greedily");
    expect_trains_as_the_cpu(device(), per_slot(restaurants(), 4, false), settings, 3);
  }
  SCOPED_TRACE("tables that lack some nodes, and more episodes in a batch than a turn has lanes");
  settings.exploring = rl::Exploring::kMasterActions;
  settings.episodes_per_step = 10;
  settings.batch_episodes = 18;
  settings.replay_episodes = 19;
  settings.updates_per_step = 1;
  const std::vector tables{per_slot(sim::random_table(0, 7)), per_slot(narrow_table(6), 2)};
  expect_trains_as_the_cpu(device(), sim::Simulator(tables), settings, 20);
}

TEST_P(PersistentKernel, TakesSmallerTilesOnASmallerCard) {
  if (!is_main_gpu() || emulator::set_card == nullptr)
    GTEST_SKIP() << "only the emulator can be another card";
  emulator::set_card({86, 1, 99 << 10});
  expect_trains_as_the_cpu(device(), per_slot(restaurants()), general_settings(), 2, 2);
}

// Where the multiprocessors outnumber the learners, Adam's moments are in shared memory too.
TEST_P(PersistentKernel, ASeedsBitsDependOnNeitherTheLaunchesNorTheOtherLearners) {
  if (!is_main_gpu()) GTEST_SKIP() << "once is enough";
  if (emulator::set_card != nullptr) emulator::set_card({.multiprocessors = 1});
  const sim::Simulator simulator = per_slot(restaurants(), 1);
  rl::Population whole(device(), simulator, general_settings(), differing_learners(2));
  whole.train(4);

  const std::vector second{differing_learners(2).back()};
  rl::Population stopped(device(), simulator, general_settings(), second);
  rl::Population resumed(device(), simulator, general_settings(), second);
  stopped.train(1);
  stopped.train(2);
  resumed.restore(0, stopped.checkpoint(0));
  resumed.train(1);
  EXPECT_EQ(resumed.checkpoint(0).checksum(), whole.checkpoint(1).checksum());
}

// The learners are two groups, and each alone would have a multiprocessor for every block.
TEST_P(PersistentKernel, TwoBlocksShareAMultiprocessorWhereAllTheGroupsTogetherNeedThat) {
  if (!is_main_gpu() || emulator::set_card == nullptr)
    GTEST_SKIP() << "only the emulator can be another card";
  emulator::set_card({.multiprocessors = 100});
  const sim::Simulator simulator = per_slot(restaurants(), 1);
  rl::Settings settings = general_settings();
  settings.updates_per_step = 0;
  const auto shared_bytes = [&](int learners) {
    rl::Trainer(device(), simulator, settings, std::vector<rl::LearnerSettings>(learners), 1).train(1);
    return emulator_counters().value().latest_shared_bytes + kernels::Rollout::kWorldBytes;
  };
  constexpr std::size_t kHalfOfAnH100s = 113 << 10;
  EXPECT_GT(shared_bytes(1), kHalfOfAnH100s);
  EXPECT_LE(shared_bytes(128), kHalfOfAnH100s);
}

TEST_P(PersistentKernel, ALaunchHasABoundedNumberOfSteps) {
  if (!is_main_gpu()) GTEST_SKIP() << "once is enough";
  const sim::Simulator simulator = per_slot(restaurants(), 1);
  rl::Settings settings = general_settings();
  // The bound goes by what a batch could hold, which is far more than these few dialogues.
  settings.batch_episodes = settings.replay_episodes = 700;
  rl::Population population(device(), simulator, settings, differing_learners(1));
  const auto launches = launches_of([&] { population.train(3); });
  ASSERT_EQ(launches.size(), 2);
  for (const auto& [op, use] : launches)
    EXPECT_EQ(std::pair(op, use.blocks), std::pair(std::string("train_on_dialogues"), 1));
  EXPECT_EQ(population.episodes(), std::vector{3});
}

TEST_P(PersistentKernel, LeavesWhatItCannotDoToTheOps) {
  const sim::Simulator simulator = per_slot(restaurants());
  const auto is_persistent = [&](const std::function<void(rl::Settings&)>& change,
                                 Kernels kernels = Kernels::kTuned) {
    rl::Settings settings = general_settings();
    change(settings);
    return rl::Population(device().with_kernels(kernels), simulator, settings, {{}}).is_persistent();
  };
  EXPECT_TRUE(is_persistent([](rl::Settings& /*settings*/) {}));
  EXPECT_FALSE(is_persistent([](rl::Settings& /*settings*/) {}, Kernels::kPlain));
  EXPECT_FALSE(is_persistent([](rl::Settings& settings) { settings.recorded = false; }));
  EXPECT_FALSE(
      is_persistent([](rl::Settings& settings) { settings.trust_region = rl::TrustRegion::kState; }));
  EXPECT_FALSE(is_persistent([](rl::Settings& settings) { settings.algorithm = "dqn"; }));
  EXPECT_FALSE(is_persistent([](rl::Settings& settings) { settings.architecture = {{8}}; }));
  EXPECT_FALSE(is_persistent([](rl::Settings& settings) { settings.architecture.hidden = {96, 96}; }));
  EXPECT_FALSE(is_persistent([](rl::Settings& settings) { settings.updates_per_step = 2000; }));
}

}  // namespace
}  // namespace acerlab::test
