#include "lab/runs/self_check.h"

#include <limits>
#include <stdexcept>

#include "lab/tasks/noise.h"
#include "sim/domains/restaurants.h"
#include "tests/lab/faulty_gpu.h"
#include "tests/support/backend.h"
#include "tests/support/scratch.h"

namespace acerlab::test {
namespace {

/// Episodes whose rewards are off by a constant, as from a faulty kernel.
class WrongRewards : public rl::Episodes {
 public:
  WrongRewards(std::unique_ptr<rl::Episodes> right, float error) : right_(std::move(right)), error_(error) {}

  rl::TimeStep reset(const Tensor& seeds, const Tensor& first, rl::Purpose purpose) override {
    return right_->reset(seeds, first, purpose);
  }

  rl::TimeStep step(const Tensor& actions) override {
    rl::TimeStep step = right_->step(actions);
    std::vector<rl::Outcome> outcomes = step.outcome.to_host<rl::Outcome>();
    for (rl::Outcome& outcome : outcomes) outcome.reward += error_;
    step.outcome = Tensor::from_host(step.outcome.device(), step.outcome.shape(), outcomes);
    return step;
  }

 private:
  std::unique_ptr<rl::Episodes> right_;
  float error_;
};

class FaultyOnGpu : public sim::Simulator {
 public:
  explicit FaultyOnGpu(float error) : Simulator(sim::restaurants(), {}), error_(error) {}

  bool recordable() const override { return false; }
  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override {
    return std::make_unique<WrongRewards>(Simulator::open(device, learners, episodes),
                                          device.is_cuda() ? error_ : 0);
  }

 private:
  float error_;
};

const rl::Settings kSmall{.architecture = {.hidden = {12, 8}}, .batch_episodes = 4};

ACERLAB_BACKEND_SUITE(SelfCheck)

TEST_P(SelfCheck, PassesASoundDeviceAndStopsAFaultyOne) {
  if (!device().is_cuda()) GTEST_SKIP() << "only a GPU is checked";
  EXPECT_EQ(lab::self_check(device(), FaultyOnGpu(0), kSmall).kernels(), device().kernels());
  for (const float error : {1.0F, std::numeric_limits<float>::quiet_NaN()}) {
    try {
      lab::check_training(device(), FaultyOnGpu(error), kSmall);
      ADD_FAILURE() << "rewards that are off by " << error << " pass";
    } catch (const std::runtime_error& failure) {
      EXPECT_TRUE(holds(failure.what(), "differ from the CPU's"));
    }
  }
}

TEST_P(SelfCheck, RunsOnRandomNumbersOfAnyTasksShapes) {
  if (!is_main_gpu()) GTEST_SKIP() << "only a GPU is checked";
  const rl::Spaces plain{
      .cells = {"x", "v", "angle"}, .summary_actions = {"left", "right"}, .horizon = 500, .segment = 5};
  EXPECT_NO_THROW(lab::check_training(device(), lab::noise_environment(plain), kSmall));
  const sim::Simulator with_nodes(sim::restaurants(), {.belief = sim::BeliefKind::kPerSlot});
  const rl::Settings shared{.architecture = {.hidden = {8, 8}, .network = rl::NetworkKind::kShared},
                            .batch_episodes = 4};
  EXPECT_NO_THROW(lab::check_training(device(), lab::noise_environment(with_nodes.spaces()), shared));
}

TEST_P(SelfCheck, PassesNetworksWithMemory) {
  if (!is_main_gpu()) GTEST_SKIP() << "only a GPU is checked";
  const rl::Spaces plain{
      .cells = {"x", "angle"}, .summary_actions = {"left", "right"}, .horizon = 9, .segment = 3};
  rl::Settings settings = kSmall;
  settings.architecture.memory = rl::MemoryKind::kGru;
  settings.architecture.memory_units = 4;
  EXPECT_NO_THROW(
      lab::check_training(device(), lab::noise_environment(plain), settings, {.test_episodes = 4}));
}

TEST_P(SelfCheck, GoesOnWithThePlainKernelsIfTheTunedOnesDisagree) {
  if (!is_main_gpu()) GTEST_SKIP() << "only the tuned kernels can be left";
  // Each of these plays the wrong users, the first in training and the second in evaluation.
  for (const auto& [purpose, words] :
       {std::pair{rl::Purpose::kTraining, "the weights"}, {rl::Purpose::kEvaluation, "test episodes"}}) {
    const FaultyRollouts faulty([wrong_in = purpose](kernels::Rollout& rollout) {
      if (rollout.purpose == wrong_in) rollout.purpose = rl::Purpose::kBaseline;
    });
    std::string heard;
    const lab::Callbacks callbacks{.log = [&](const std::string& text) { heard += text; }};
    EXPECT_EQ(lab::self_check(device(), faulty, kSmall, {}, callbacks).kernels(), Kernels::kPlain);
    EXPECT_TRUE(holds(heard, words));
    EXPECT_TRUE(holds(heard, "going on with --kernels plain"));
  }
}

TEST_P(SelfCheck, StopsTheRunIfBothSetsOfKernelsDisagree) {
  if (!is_main_gpu()) GTEST_SKIP() << "only a GPU is checked";
  EXPECT_THROW(lab::self_check(device(), FaultyOnGpu(1), kSmall), std::runtime_error);
}

}  // namespace
}  // namespace acerlab::test
