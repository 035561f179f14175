// A replay that starts with a quarter of its worst case's memory holds what a whole one would.
#include "engine/memory.h"
#include "rl/per_learner.h"
#include "rl/population.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"
#include "tests/support/episodes.h"

namespace acerlab::test {
namespace {

class GrowingReplay : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (GetParam().is_cuda ? !is_main_gpu() : GetParam().name != backends().front().name)
      GTEST_SKIP() << "once a device is enough";
  }

  /// The preset's shapes, with the smallest replay that grows.
  rl::Settings settings{.architecture = {.hidden = {16, 32}, .network = rl::NetworkKind::kShared},
                        .trust_region = rl::TrustRegion::kOff,
                        .acting = rl::Acting::kSampled,
                        .batch_episodes = 16,
                        .replay_episodes = 1024};
  const sim::Simulator simulator{sim::restaurants(), {.belief = sim::BeliefKind::kPerSlot}};

  /// Its cells tell it from every other. They fill so much of their room.
  rl::HostEpisode invented_episode(int number, int turns, double fill) const {
    const rl::Spaces& spaces = simulator.spaces();
    const std::vector<float> ones(spaces.summary_actions.size(), 1);
    rl::HostEpisode episode(turns, {.mask = ones,
                                    .turn = {.epsilon = 1, .acted = 1},
                                    .mu_summary = ones,
                                    .mu_payload = std::vector(spaces.payload_slots.size(), 0.5F)});
    for (int turn = 0; turn < turns; ++turn) {
      episode[turn].turn.place = turn;
      for (int cell = 0; cell < fill * spaces.max_cells - number % 5; ++cell)
        episode[turn].cells.push_back(
            {cell, static_cast<float>(number) / 4096 + static_cast<float>(turn) / 32});
    }
    return episode;
  }
};
INSTANTIATE_TEST_SUITE_P(, GrowingReplay, ::testing::ValuesIn(backends()),
                         ::testing::PrintToStringParamName());

TEST_P(GrowingReplay, ALearnerOfTheGeneralPresetTakesUnder40Megabytes) {
  settings.replay_episodes = 4000;
  const std::size_t before = bytes_allocated();
  const rl::Population population(device(), simulator, settings, {{}});
  EXPECT_LT(bytes_allocated() - before, 40'000'000);
  EXPECT_GT(population.possible_growth(), 100'000'000);
}

TEST_P(GrowingReplay, KeepsItsEpisodesAsItWrapsRoundAndGrows) {
  for (const int side_by_side : {1, 4}) {
    settings.episodes_per_step = side_by_side;
    const rl::ActorCritic model(device(), simulator.spaces(), settings.architecture, false);
    rl::Replay replay(simulator.spaces(), model.space(), settings,
                      rl::per_learner<std::uint64_t>(device(), {0, 1}), rl::Replay::Memory::kGrowing);
    // The first learner stays nearly empty, and must come through the other's growth.
    const std::vector<rl::HostEpisode> few{invented_episode(0, 3, 0.5)};
    replay.assign(0, few);
    std::vector<rl::HostEpisode> expected(settings.replay_episodes);
    int number = 0;
    const auto append = [&](int count, int turns, double fill) {
      for (const int end = number + count; number < end;) {
        std::vector<rl::HostEpisode> piece;
        for (int i = 0; i < 25; ++i, ++number)
          piece.push_back(expected[number % expected.size()] =
                              invented_episode(number, turns - number % 3, fill));
        replay.append(1, piece);
      }
      EXPECT_EQ(numbers_in(replay.episodes(1)), numbers_in(expected));
    };
    append(1700, 7, 0.7);
    EXPECT_EQ(replay.moves(), 0);
    append(300, 26, 1);
    EXPECT_GT(replay.moves(), 0);
    EXPECT_EQ(numbers_in(replay.episodes(0)), numbers_in(few));
  }
}

// The ring is nearly full and about to wrap round when training goes on, with a policy whose dialogues are
// long.
TEST_P(GrowingReplay, TrainsAndResumesAsAFixedOneDoes) {
  constexpr int kEpisodes = 60;
  settings.updates_per_step = 0;
  rl::Population population(device(), simulator, settings, {{.exploration = {0, 0}}});
  const Tensor& seeds = population.seeds();
  rl::Replay fixed(simulator.spaces(), population.learner().model().space(), settings, seeds);
  auto& growing = const_cast<rl::Replay&>(population.replay());
  // The newest episodes are the longest, so that those which training replaces free little room.
  constexpr int kRoomLeft = 32;  // steps
  for (int number = 0; number < settings.replay_episodes || growing.reserve() > kRoomLeft; ++number) {
    const rl::HostEpisode episode = invented_episode(number, number < 800 ? 3 : 14, 0.9);
    for (rl::Replay* replay : {&fixed, &growing}) replay->append(0, {episode});
  }
  ASSERT_EQ(growing.moves(), 0);
  rl::Population resumed(device(), simulator, settings, {{.exploration = {0, 0}}});
  resumed.restore(0, population.checkpoint(0));

  population.train(kEpisodes);
  resumed.train(kEpisodes);
  EXPECT_GT(growing.moves(), 0);
  EXPECT_EQ(resumed.checkpoint(0).checksum(), population.checkpoint(0).checksum());

  const Tensor exploration = rl::per_learner<rl::Exploration>(device(), {{0, 0}});
  const rl::TrainingHooks training{exploration, rl::Acting::kSampled, fixed};
  const auto episodes = simulator.open(device(), 1, 1);
  for (int i = 0; i < kEpisodes; ++i)
    rl::play(population.learner().model(), population.learner().weights(), *episodes,
             simulator.spaces().horizon, {seeds, fixed.committed()}, &training);
  // On a GPU the two play with different kernels, which round μ differently.
  EXPECT_TRUE(near(numbers_in(growing.episodes(0)), numbers_in(fixed.episodes(0)), 1e-6));
  const auto rewards = [](const Batch& batch) {
    std::vector<float> all = batch.turns.field(&Turn::reward).to_host();
    all.resize(batch.turns.live().to_host<int>().front());
    return all;
  };
  EXPECT_EQ(rewards(growing.sample()), rewards(fixed.sample()));
}

}  // namespace
}  // namespace acerlab::test
