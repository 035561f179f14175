#include "app/self_check.h"

#include <limits>
#include <stdexcept>

#include "tests/app/program.h"
#include "tests/support/backend.h"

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
  explicit FaultyOnGpu(float error) : Simulator(sim::load_domain("restaurants"), {}), error_(error) {}

  bool recordable() const override { return false; }
  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override {
    return std::make_unique<WrongRewards>(Simulator::open(device, learners, episodes),
                                          device.is_cuda() ? error_ : 0);
  }

 private:
  float error_;
};

ACERLAB_BACKEND_SUITE(SelfCheck)

TEST_P(SelfCheck, PassesASoundDeviceAndStopsAFaultyOne) {
  if (!device().is_cuda()) GTEST_SKIP() << "only a GPU is checked";
  const rl::Settings settings{.architecture = {.hidden = {12, 8}}};
  EXPECT_NO_THROW(app::self_check(device(), FaultyOnGpu(0), settings));
  for (const float error : {1.0F, std::numeric_limits<float>::quiet_NaN()}) {
    try {
      app::check_training(device(), FaultyOnGpu(error), settings);
      ADD_FAILURE() << "rewards that are off by " << error << " pass";
    } catch (const std::runtime_error& failure) {
      EXPECT_TRUE(holds(failure.what(), "differ from the CPU's"));
    }
  }
}

}  // namespace
}  // namespace acerlab::test
