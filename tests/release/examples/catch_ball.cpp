// ACER on an environment of your own: a paddle learns to get under a falling ball.
#include <cstdio>
#include <string>

#include "rl/host_environment.h"
#include "rl/trainer.h"

using namespace acerlab;

constexpr int kColumns = 5, kFall = 6;

class Court : public rl::World {
 public:
  rl::StepResult reset(std::uint32_t seed) override {
    ball_ = seed % kColumns;
    paddle_ = kColumns / 2;
    height_ = kFall;
    return see({});
  }

  rl::StepResult step(int action) override {
    paddle_ += action - 1;
    if (--height_ > 0) return see({});
    const bool caught = paddle_ == ball_;
    return see({caught ? 1.0F : -1.0F, rl::Status::kTerminal, caught});
  }

 private:
  rl::StepResult see(rl::Outcome outcome) const {
    std::vector<float> observation(2 * kColumns + 1);
    observation[ball_] = observation[kColumns + paddle_] = 1;
    observation.back() = static_cast<float>(height_) / kFall;
    return {observation, {paddle_ > 0, true, paddle_ < kColumns - 1}, outcome};
  }

  int ball_ = 0, paddle_ = 0, height_ = 0;
};

int main() {
  rl::Spaces spaces{.summary_actions = {"left", "stay", "right"}, .horizon = kFall};
  for (const std::string thing : {"ball ", "paddle "}) {
    for (int column = 0; column < kColumns; ++column) spaces.cells.push_back(thing + std::to_string(column));
  }
  spaces.cells.emplace_back("height");
  const rl::HostEnvironment environment(spaces, [] { return std::make_unique<Court>(); });

  constexpr int kEpisodes = 2000;
  const rl::Settings settings{.architecture = {.hidden = {64}}, .weight_deviation = 0.2F};
  const rl::LearnerSettings learner{
      .seed = 1, .acer = {.reward_scale = 1}, .exploration = {.episodes = kEpisodes}};
  rl::Trainer trainer(Device::cpu(), environment, settings, {learner}, /*threads=*/1);
  trainer.train(kEpisodes);

  const float caught = trainer.evaluate(200).front().success.mean;
  std::printf("caught %.0f%% of the balls\n", 100 * caught);
  trainer.policies().front().write("catch_ball.safetensors");
  return caught > 0.95F ? 0 : 1;
}
