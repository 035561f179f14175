// Worlds on a GPU, against the CPU. tests/python/test_worlds.py has the rest.
#include "lab/tasks/world.h"

#include "engine/ops.h"
#include "lab/runs/self_check.h"
#include "rl/population.h"
#include "rl/trainer.h"
#include "tests/support/backend.h"
#include "tests/support/scratch.h"
#include "worlds/compiler.h"

namespace acerlab::test {
namespace {

constexpr const char* kPanel = "tests/lab/panel.h";
constexpr const char* kBreakout = "examples/worlds/breakout.h";

class WorldOnGpu : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!is_main_gpu()) GTEST_SKIP() << "one GPU back end is enough";
  }

  static lab::Config small(const lab::World& world, double learning_rate) {
    return lab::configure({{"world", world.name},
                           {"preset", "world"},
                           {"hidden", 8},
                           {"seeds", 2},
                           {"segment-steps", 4},
                           {"dialogues-per-step", 3},
                           {"batch-dialogues", 2},
                           {"dialogues", 12},
                           {"learning-rate", learning_rate}});
  }
  static std::vector<std::uint64_t> states_in(const rl::Trainer& trainer, const lab::World& world) {
    return trainer.checkpoint(1).get<std::uint64_t>("world.states", {3, world.program.state_words});
  }
};
INSTANTIATE_TEST_SUITE_P(, WorldOnGpu, ::testing::ValuesIn(backends()), ::testing::PrintToStringParamName());

/// Returns the bytes of everything that six episodes show, under actions that depend on the step alone.
std::vector<std::byte> shown(const rl::Environment& environment, Device device, int steps) {
  const auto episodes = environment.open(device, 2, 3);
  std::vector<std::byte> all;
  rl::TimeStep now = episodes->reset(Tensor::from_host(device, {2, 1, 1}, std::vector<std::uint64_t>{5, 6}),
                                     Tensor::filled(device, {2, 1, 1}, 7), rl::Purpose::kEvaluation);
  const int actions = static_cast<int>(environment.spaces().summary_actions.size());
  for (int step = 0; step < steps; ++step) {
    for (const Tensor& floats : {to_dense(now.observation), now.mask})
      std::ranges::copy(floats.to_bytes(), std::back_inserter(all));
    for (const auto [reward, status, success] : now.outcome.to_host<rl::Outcome>())
      all.insert(all.end(), {std::byte(reward), std::byte(status), std::byte(success)});
    now = episodes->step(
        Tensor::filled(device, {2, 3, 1}, rl::Action{(step * step / 7 + 4) % actions, step % 4U}));
  }
  return all;
}

TEST_P(WorldOnGpu, StepsAsTheCpuDoes) {
  for (const char* const header : {kPanel, "examples/worlds/seaquest.h"}) {
    const worlds::Environment environment = lab::World::compile({{"world", header}}).environment({});
    EXPECT_EQ(shown(environment, device(), 60), shown(environment, Device::cpu(), 60)) << header;
  }
}

struct OpCounter : kernels::Observer {
  void begin(const char* name, const void* /*op*/) override { ++counts[name]; }
  void end() override {}
  void launched(const kernels::KernelUse& /*use*/) override {}

  std::map<std::string, int> counts;
};

TEST_P(WorldOnGpu, TheRolloutKernelPlaysTheCpusSegmentsAndTests) {
  for (const char* const header : {kPanel, kBreakout}) {
    const lab::World world = lab::World::compile({{"world", header}});
    const lab::Config config = small(world, 1e-12);
    const lab::WorldTask task(world, config);
    const auto played = [&](Device where) {
      rl::Trainer trainer(where, task.environment(), config.training, config.learner_settings(), 1);
      trainer.train(12);
      std::vector<double> numbers{trainer.counters().at(1).steps};
      const rl::Evaluation test = trainer.evaluate(3).at(1);
      for (const rl::Score& score : test.episodes)
        numbers.insert(numbers.end(), {score.success, score.reward, score.turns});
      for (const int place : trainer.checkpoint(1).get<int>("world.places", {3, 2})) numbers.push_back(place);
      return numbers;
    };
    EXPECT_EQ(played(device()), played(Device::cpu())) << header;
    rl::Population population(device(), task.environment(), config.training, config.learner_settings());
    OpCounter counter;
    const kernels::Observer::Scope scope(&counter);
    population.step();
    EXPECT_EQ(counter.counts["play_worlds"], 1);
    EXPECT_EQ(counter.counts["move_worlds"], 0);
  }
}

TEST_P(WorldOnGpu, ResumesInTheMiddleOfEpisodes) {
  const lab::World world = lab::World::compile({{"world", kBreakout}});
  const lab::Config config = small(world, 0.01);
  const lab::WorldTask task(world, config);
  rl::Trainer whole(device(), task.environment(), config.training, config.learner_settings(), 1);
  rl::Trainer resumed(device(), task.environment(), config.training, config.learner_settings(), 1);
  whole.train(3);
  resumed.restore([&](int learner) { return whole.checkpoint(learner); });
  const std::vector before = states_in(whole, world);
  for (rl::Trainer* const trainer : {&whole, &resumed}) trainer->train(6);
  EXPECT_NE(states_in(whole, world), before);
  EXPECT_EQ(resumed.policies().at(1).weights, whole.policies().at(1).weights);
}

TEST_P(WorldOnGpu, PassesTheStartUpCheck) {
  const lab::World world = lab::World::compile({{"world", kPanel}});
  const lab::Config config = small(world, 0.01);
  EXPECT_NO_THROW(lab::check_training(device(), lab::WorldTask(world, config).reproducible_environment(),
                                      config.training));
}

TEST_P(WorldOnGpu, AFaultInTheKernelNamesItsStep) {
  const lab::World world = lab::World::compile({{"world", kPanel}});
  lab::Config config = small(world, 0.01);
  config.constants = {"prize=3e38"};
  const lab::WorldTask task(world, config);
  rl::Trainer trainer(device(), task.environment(), config.training, config.learner_settings(), 1);
  try {
    trainer.train(3);
    ADD_FAILURE() << "an infinite reward was accepted";
  } catch (const InputError& error) {
    EXPECT_TRUE(holds(error.what(), "of training episode"));
    EXPECT_TRUE(holds(error.what(), "its reward is not finite"));
  }
}

// The suite Program runs once, in the native programs.
TEST(Program, NvccCompilesAWorldsKernels) {
  const worlds::Compiler nvcc = worlds::Compiler::nvcc(90);
  if (!nvcc.is_installed()) GTEST_SKIP() << "there is no nvcc";
  const worlds::Program program = worlds::compile(kBreakout, nvcc).program;
  EXPECT_TRUE(program.move_on_cuda != nullptr && program.roll_out != nullptr);
}

}  // namespace
}  // namespace acerlab::test
