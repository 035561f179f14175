// Environments of plain code, and their long episodes in segments.
#include "rl/host_environment.h"

#include <cmath>
#include <set>

#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

using rl::Status;
using rl::StepResult;

ACERLAB_BACKEND_SUITE(HostWorlds)

/// Shows its step from 1 on, and its seed. Every step earns 1, and the seventh ends the episode.
class Clock : public rl::World {
 public:
  Clock(Status ending, std::function<void(StepResult&)> change)
      : ending_(ending), change_(std::move(change)) {}

  StepResult reset(std::uint32_t seed) override {
    seed_ = static_cast<float>(seed);
    steps_ = 0;
    return {{1, seed_}};
  }

  StepResult step(int /*action*/) override {
    EXPECT_LT(steps_++, 7);
    StepResult result{
        {static_cast<float>(steps_ + 1), seed_}, {}, {1, steps_ == 7 ? ending_ : Status::kRunning}};
    change_(result);
    return result;
  }

 private:
  Status ending_;
  std::function<void(StepResult&)> change_;
  float seed_ = 0;
  int steps_ = 0;
};

rl::HostEnvironment clocks(
    Status ending, const std::function<void(StepResult&)>& change = [](StepResult&) {}) {
  return {{.cells = {"step", "seed"}, .summary_actions = {"a", "b"}, .horizon = 100, .segment = 3},
          [=] { return std::make_unique<Clock>(ending, change); }};
}

rl::Settings no_updates(int side_by_side) {
  return {
      .architecture = {{8}}, .replay_episodes = 8, .episodes_per_step = side_by_side, .updates_per_step = 0};
}

TEST_P(HostWorlds, SegmentsFollowOnAndBootstrapUnlessTheEpisodeIsTerminal) {
  for (const Status ending : {Status::kTerminal, Status::kTruncated}) {
    const rl::HostEnvironment environment = clocks(ending);
    rl::Population population(device(), environment, no_updates(1), {learner_settings(0)});
    run(population, 4);

    // A row that is only there to bootstrap from has its step negated.
    std::vector<std::vector<float>> steps;
    for (const rl::HostEpisode& segment : population.replay().episodes(0)) {
      steps.emplace_back();
      for (const rl::HostTurn& row : segment)
        steps.back().push_back(row.cells[0].value * (row.turn.acted > 0 ? 1 : -1));
    }
    const auto last = ending == Status::kTerminal ? std::vector{7.0F} : std::vector{7.0F, -8.0F};
    EXPECT_EQ(steps, (std::vector<std::vector<float>>{{1, 2, 3, -4}, {4, 5, 6, -7}, last, {1, 2, 3, -4}}));
  }
}

TEST_P(HostWorlds, EachEpisodeHasItsOwnSeedAndTestsPlayItWhole) {
  const rl::HostEnvironment environment = clocks(Status::kTruncated);
  rl::Population population(device(), environment, no_updates(2), {learner_settings(0), learner_settings(1)});
  run(population, 2);
  const rl::Evaluation evaluation = population.evaluate(3)[1];
  EXPECT_TRUE(near({evaluation.reward.mean, evaluation.turns.mean}, {7, 7}, 0));
  run(population, 2);

  std::set<float> seeds;
  for (const int learner : {0, 1}) {
    for (const rl::HostEpisode& segment : population.replay().episodes(learner))
      seeds.insert(segment[0].cells[1].value);
  }
  EXPECT_EQ(seeds.size(), 8);  // two episodes in each of four rows
}

TEST(HostEnvironment, RefusesASightThatDoesNotFit) {
  const std::vector<std::pair<std::function<void(StepResult&)>, std::string>> cases{
      {[](StepResult& result) { result.observation.push_back(1); }, "an observation of 3 numbers, not 2"},
      {[](StepResult& result) { result.observation[0] = NAN; }, "an observation that is not finite"},
      {[](StepResult& result) { result.outcome.reward = INFINITY; }, "a reward that is not finite"},
      {[](StepResult& result) { result.mask = {true}; }, "a mask of 1 actions, not 2"},
      {[](StepResult& result) {
         result.mask = {false, false};
       },
       "a mask that allows no action"}};
  for (const auto& [change, words] : cases) {
    const rl::HostEnvironment environment = clocks(Status::kTerminal, change);
    rl::Population population(Device::cpu(), environment, no_updates(1), {learner_settings(0)});
    EXPECT_TRUE(refuses<InputError>([&] { population.step(); }, {words}));
  }
}

}  // namespace
}  // namespace acerlab::test
