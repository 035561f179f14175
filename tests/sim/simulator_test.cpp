// The simulator as a learner and the program see it.
#include "sim/simulator.h"

#include <algorithm>
#include <numeric>

#include "assistant/tables/domain_files.h"
#include "engine/error.h"
#include "engine/recording.h"
#include "sim/domains/restaurants.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::sim {
namespace {

using kernels::Cell;
using rl::Purpose;
using rl::Status;

constexpr int kInform = 9;
constexpr int kBye = 14;

/// Erratic, but a function of what it sees. It says bye only where the masks advise it.
rl::Action erratic(std::span<const Cell> belief, std::span<const float> mask) {
  std::uint64_t hash = 0;
  for (const auto [index, value] : belief) hash = hash * 31 + index + static_cast<int>(value * 0x1p20F);
  kernels::Random random(hash, Purpose::kBaseline, 0);
  const bool unmasked = std::ranges::count(mask, 0) == 0;
  while (true) {
    const int action = random.below(unmasked ? kBye : kBye + 1);
    if (mask[action] != 0) return {action, random.bits() & 0xFFU};
  }
}

/// What one episode showed, step by step.
struct Seen {
  std::vector<std::vector<std::pair<int, float>>> beliefs;
  std::vector<float> masks, rewards;
  int turns = 0;
  bool success = false;

  bool operator==(const Seen&) const = default;
};

/// Adds a time step to each episode's record, checks it against the contract, and gives `erratic`'s actions.
std::vector<rl::Action> note(const rl::TimeStep& step, std::vector<Seen>& episodes) {
  const auto cells = step.observation.cells.to_host<Cell>();
  const auto counts = step.observation.counts.to_host<int>();
  const auto masks = step.mask.to_host();
  const auto outcomes = step.outcome.to_host<rl::Outcome>();
  const std::size_t width = step.observation.cells.cols();
  const std::size_t choices = step.mask.cols();
  std::vector<rl::Action> actions;
  for (std::size_t i = 0; i < episodes.size(); ++i) {
    const bool running = outcomes[i].status == Status::kRunning;
    EXPECT_TRUE(running ? counts[i] > 0 && counts[i] <= static_cast<int>(width) : counts[i] == 0);
    const auto belief = std::span(cells).subspan(i * width, counts[i]);
    const auto mask = std::span(masks).subspan(i * choices, choices);
    EXPECT_TRUE(running ||
                (outcomes[i].status == Status::kTerminal && std::ranges::count(mask, 1) == kBye + 1));

    Seen& seen = episodes[i];
    auto& row = seen.beliefs.emplace_back();
    for (const auto [index, value] : belief) {
      EXPECT_TRUE((row.empty() || index > row.back().first) && index < step.observation.cols && value > 0);
      row.emplace_back(index, value);
    }
    seen.masks.insert(seen.masks.end(), mask.begin(), mask.end());
    seen.rewards.push_back(outcomes[i].reward);
    seen.turns += running ? 1 : 0;
    seen.success = outcomes[i].success;
    actions.push_back(running ? erratic(belief, mask) : rl::Action{-1, ~std::uint64_t{0}});
  }
  return actions;
}

std::vector<Seen> run(const Simulator& simulator, Device device, const std::vector<std::uint64_t>& seeds,
                      int first, int episodes, Purpose purpose = Purpose::kEvaluation) {
  const int learners = static_cast<int>(seeds.size());
  const auto batch = simulator.open(device, learners, episodes);
  rl::TimeStep step = batch->reset(Tensor::from_host(device, {learners, 1, 1}, seeds),
                                   Tensor::filled(device, {learners, 1, 1}, first), purpose);
  std::vector<Seen> seen(seeds.size() * episodes);
  for (int turn = 0; turn <= simulator.spaces().horizon; ++turn) {
    step = batch->step(Tensor::from_host(device, {learners, episodes, 1}, note(step, seen)));
  }
  return seen;
}

/// The rules do not depend on the instruction set, so this suite is about the devices.
ACERLAB_BACKEND_SUITE(OnADevice)

TEST_P(OnADevice, TheDialoguesAreTheCpusBitForBit) {
  for (const int env : {1, 4, 6}) {
    const Simulator simulator(restaurants(),
                              {.env = env, .belief = env == 4 ? BeliefKind::kSituated : BeliefKind::kFull});
    EXPECT_TRUE(run(simulator, device(), {3, 4, 5}, 7, 5) == run(simulator, Device::cpu(), {3, 4, 5}, 7, 5))
        << env;
    EXPECT_NO_THROW(simulator.check_against_cpu(device()));
  }
  const Simulator people(restaurants(), {.env = 4, .users = Users::kPeople});
  EXPECT_TRUE(run(people, device(), {3, 4, 5}, 7, 5) == run(people, Device::cpu(), {3, 4, 5}, 7, 5));
  EXPECT_NO_THROW(Simulator(load_domain("examples/trains.csv"), {.env = 4}).check_against_cpu(device()));
}

TEST_P(OnADevice, ManyDialoguesShareWarpsAndScoreAlike) {
  constexpr int kDialogues = 4001;  // more than a GPU has warps for
  const Simulator simulator(restaurants(), {});
  EXPECT_EQ(simulator.score(Baseline::kHandcrafted, kDialogues, 1, device()).reward,
            simulator.score(Baseline::kHandcrafted, kDialogues, 1).reward);
}

TEST_P(OnADevice, ARecordedStepOutlivesItsSimulatorAndSeesNewSeeds) {
  const Tensor seeds = Tensor::filled<std::uint64_t>(device(), {1, 1, 1}, 0);
  const Tensor first = Tensor::filled(device(), {1, 1, 1}, 0);
  const Tensor actions = Tensor::filled(device(), {1, 4, 1}, rl::Action{0, 0});
  const auto two_steps = [&](rl::Episodes& batch) {
    batch.reset(seeds, first, Purpose::kTraining);
    return batch.step(actions);
  };
  const auto open = [] { return Simulator(restaurants(), {.env = 3}).open(device(), 1, 4); };
  auto batch = open();
  rl::TimeStep recorded;
  const Recording recording(device(), [&] { recorded = two_steps(*batch); });
  EXPECT_EQ(recording.launches(), 2);
  batch = open();

  std::vector<Seen> earlier;
  for (const auto& [seed, number] : {std::pair<std::uint64_t, int>{1, 0}, {2, 0}, {2, 9}}) {
    seeds.assign(std::vector{seed});
    first.assign(std::vector{number});
    recording.replay();
    std::vector<Seen> replayed(4);
    std::vector<Seen> direct(4);
    note(recorded, replayed);
    note(two_steps(*batch), direct);
    EXPECT_TRUE(replayed == direct && replayed != earlier);
    earlier = replayed;
  }
}

TEST(Episodes, ADialogueDependsOnItsSeedPurposeAndNumberAlone) {
  const Simulator simulator(restaurants(), {.env = 3});
  const Seen alone = run(simulator, Device::cpu(), {8}, 12, 1).front();
  EXPECT_TRUE(run(simulator, Device::cpu(), {7, 8}, 10, 4)[6] == alone);
  EXPECT_FALSE(run(simulator, Device::cpu(), {8}, 12, 1, Purpose::kTraining).front() == alone);
}

TEST(Episodes, RewardIsTwentyForSuccessLessOneATurnAndTranscriptsAgree) {
  for (int env = 1; env <= 6; ++env) {
    const Simulator simulator(restaurants(), {.env = env});
    const std::vector<Seen> episodes = run(simulator, Device::cpu(), {1}, 0, 60);
    for (int i = 0; i < std::ssize(episodes); ++i) {
      const Seen& seen = episodes[i];
      const float reward = std::accumulate(seen.rewards.begin(), seen.rewards.end(), 0.0F);
      EXPECT_EQ(reward, (seen.success ? 20 : 0) - seen.turns);
      const Transcript transcript = simulator.play(erratic, 1, i);
      EXPECT_TRUE(transcript.reward == reward && transcript.turns == seen.turns &&
                  transcript.success == seen.success);
    }
    EXPECT_TRUE(std::ranges::any_of(episodes, &Seen::success)) << env;
    EXPECT_EQ(std::ranges::max(episodes, {}, &Seen::turns).turns, 25) << env;
  }
}

TEST(Episodes, WrongArgumentsAreRefused) {
  const Device cpu = Device::cpu();
  const auto batch = Simulator(restaurants(), {}).open(cpu, 2, 3);
  const Tensor first = Tensor::filled(cpu, {2, 1, 1}, 0);
  EXPECT_THROW(batch->step(Tensor::filled(cpu, {2, 3, 1}, rl::Action{})), TensorError);
  EXPECT_THROW(batch->reset(first, first, Purpose::kTraining), TensorError);
  batch->reset(Tensor::filled<std::uint64_t>(cpu, {2, 1, 1}, 0), first, Purpose::kTraining);
  EXPECT_THROW(batch->step(Tensor::filled(cpu, {2, 2, 1}, rl::Action{})), TensorError);
}

TEST(Playing, EveryPolicyAndEnvironmentMeetsTheSameGoals) {
  const Simulator clean(restaurants(), {});
  const Simulator harsh(restaurants(), {.env = 5, .error_rate = 0.5});
  double reward = 0;
  for (int i = 0; i < 20; ++i) {
    const Transcript transcript = harsh.play(Baseline::kRandom, 4, i);
    EXPECT_EQ(transcript.goal, clean.play(Baseline::kHandcrafted, 4, i).goal);
    EXPECT_EQ(transcript.goal, clean.play(erratic, 4, i).goal);
    reward += transcript.reward;
  }
  EXPECT_EQ(harsh.score(Baseline::kRandom, 20, 4).reward, reward / 20);
}

TEST(Playing, ADialogueEndsOnByeOrWhenPatienceRunsOut) {
  const Simulator simulator(restaurants(), {.env = 2});
  const auto always = [&](int action) {
    return simulator.play([action](auto /*belief*/, auto /*mask*/) { return rl::Action{action, 0}; }, 0);
  };
  const Transcript curt = always(kBye);
  EXPECT_EQ(curt.text(), "goal    " + curt.goal + "\nsystem  hello()\nuser    " + curt.exchanges.at(0).user +
                             "\nsystem  bye()\nfailure after 1 turn, reward -1\n");
  EXPECT_EQ(always(kBye + 1).text(), curt.text());

  // A first question, four or five repeats, and the reply to the user's bye.
  const Transcript nagging = always(0);
  EXPECT_TRUE(nagging.turns == 6 || nagging.turns == 7) << nagging.text();
  EXPECT_EQ(nagging.exchanges.at(nagging.turns - 1).user, "bye()");
  EXPECT_EQ(nagging.exchanges.back().system, "bye()");
}

TEST(Playing, OnlyMasterActionsReadThePayload) {
  const auto offer = [](bool master_actions, std::uint64_t payload) {
    const Policy policy = [payload](auto /*belief*/, auto /*mask*/) { return rl::Action{kInform, payload}; };
    return Simulator(restaurants(), {2, {}, master_actions}).play(policy, 0).exchanges.at(1).system;
  };
  EXPECT_EQ(offer(false, 0xFF), offer(false, 0));
  EXPECT_EQ(std::ranges::count(offer(true, 0), '='), 1);
  EXPECT_EQ(std::ranges::count(offer(true, 0xFF), '='), 9);
}

TEST(Playing, TheBuiltInDomainIsAboutAsHardAsCamRestaurants) {
  struct Row {
    int env;
    Baseline baseline;
    double success, reward;  ///< of PyDial on CamRestaurants
  };
  for (const Row& row :
       {Row{1, Baseline::kHandcrafted, 1, 14.10}, Row{3, Baseline::kHandcrafted, 0.951, 10.48},
        Row{5, Baseline::kHandcrafted, 0.957, 9.18}, Row{6, Baseline::kHandcrafted, 0.91, 9.45},
        Row{1, Baseline::kRandom, 0.657, -3.84}}) {
    const Score score = Simulator(restaurants(), {.env = row.env}).score(row.baseline, 5000, 0);
    EXPECT_TRUE(test::near({score.success, score.reward}, {row.success, row.reward}, {0.03, 1})) << row.env;
    EXPECT_NEAR(score.reward, 20 * score.success - score.turns, 1e-9);
  }
}

}  // namespace
}  // namespace acerlab::sim
