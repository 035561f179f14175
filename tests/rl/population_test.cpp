// A population's step: what it learns, what it stores, and what a recording of it does.
#include <cfloat>
#include <numeric>
#include <set>

#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

using rl::Acting;
using rl::HostEpisode;
using rl::Population;
using rl::Settings;

ACERLAB_BACKEND_SUITE(Steps)

std::vector<int> counters_of(const Population& population) {
  std::vector<int> values;
  for (const auto& [name, counter] : population.replay().counters()) {
    if (counter) values.push_back(counter.to_host<int>()[0]);
  }
  return values;
}

TEST_P(Steps, AcerLearnsTheBestPolicy) {
  struct Variant {
    CorridorRules rules;
    PayloadHead head;
    rl::TrustRegion region;
    Acting acting;
  };
  const std::vector<Variant> variants{
      {{}, PayloadHead::kSlots, rl::TrustRegion::kParameter, Acting::kGreedy},
      {{.on_host = true}, PayloadHead::kJoint, rl::TrustRegion::kState, Acting::kSampled},
      {{.slots = 0}, PayloadHead::kJoint, rl::TrustRegion::kOff, Acting::kGreedy}};
  const std::vector<Backend> all = backends();
  for (std::size_t i = 0; i < variants.size(); ++i) {
    // The emulator is slow, so each of its back ends takes one variant.
    const auto place = std::ranges::find(all, GetParam().name, &Backend::name) - all.begin();
    if (emulator_counters() && place % variants.size() != i) continue;
    const auto& [rules, head, region, acting] = variants[i];
    const Corridor corridor(rules);
    constexpr int kSteps = 250;
    const Settings settings{.architecture = {{32}, head},
                            .weight_deviation = 0.3F,
                            .trust_region = region,
                            .acting = acting,
                            .batch_episodes = 16,
                            .replay_episodes = 200,
                            .episodes_per_step = 8};
    // With these, each of the seeds 0 to 99 gets there, so the result does not hang on rounding.
    const rl::LearnerSettings learner{
        1, {.discount = 0.9F, .entropy_weight = 0.1F}, {0.01F, 0.9F}, {0.95F, 0.5F, 8 * kSteps}};
    Population population(device(), corridor, settings, {learner});
    EXPECT_LT(population.evaluate(20)[0].reward.mean, 17);
    run(population, kSteps);
    const auto [success, reward, turns, episodes] = population.evaluate(40)[0];
    EXPECT_TRUE(near({success.mean, reward.mean, turns.mean}, {1, 17, 3}, 0)) << "variant " << i;
  }
}

TEST_P(Steps, ReplayHoldsEveryTurnAndWrapsRound) {
  for (const bool truncates : {false, true}) {
    const Corridor corridor({.doors = 99, .limits = {1, 2, 25}, .on_host = truncates});
    Population population(device(), corridor, small_settings(), {learner_settings(0)});
    const auto turns_by_slot = [&] {
      std::vector<int> counts;
      for (const HostEpisode& episode : population.replay().episodes(0)) {
        counts.push_back(static_cast<int>(episode.size()) - (truncates ? 1 : 0));
        for (int t = 0; t < std::ssize(episode); ++t) {
          const Turn& turn = episode[t].turn;
          EXPECT_EQ(std::pair(turn.acted, turn.reward),
                    t < counts.back() ? std::pair(1.0F, -1.0F) : std::pair(0.0F, 0.0F));
          EXPECT_EQ(episode[t].cells.size(), 2);
        }
      }
      return counts;
    };
    run(population, 3);
    EXPECT_EQ(turns_by_slot(), (std::vector{1, 2, 25}));
    run(population, 4);
    EXPECT_EQ(turns_by_slot(), (std::vector{2, 25, 1, 1}));
  }
}

TEST_P(Steps, EachEpochTakesEveryEpisodeOnceInANewOrder) {
  rl::Algorithm algorithm = rl::algorithm_named("a2c");
  algorithm.name = "in-epochs";
  algorithm.stand_in = "a2c";
  algorithm.features.push_back(rl::Feature::kEpochs);
  rl::add_algorithm(algorithm);
  const Settings settings =
      rl::effective_settings({.algorithm = "in-epochs", .episodes_per_step = 12, .minibatches = 3});
  const rl::Spaces spaces{
      .cells = {"x"}, .max_cells = 1, .summary_actions = {"a"}, .has_payload = {false}, .horizon = 1};
  rl::Replay replay(spaces, rl::ActorCritic(device(), spaces, {}).space(), settings,
                    Tensor::filled(device(), {1}, std::uint64_t{7}));
  std::vector<float> all(12);
  std::iota(all.begin(), all.end(), 0);
  std::vector<HostEpisode> episodes;
  for (const float reward : all) episodes.push_back({{{}, {1}, {.reward = reward, .acted = 1}, {1}}});
  replay.assign(0, episodes);

  std::set<std::vector<float>> orders;
  for (int epoch = 0; epoch < 4; ++epoch) {
    std::vector<float> rewards;
    for (int minibatch = 0; minibatch < 3; ++minibatch) {
      const std::vector turns = replay.sample().turns.to_host<Turn>();
      for (const Turn& turn : std::span(turns).first(4)) rewards.push_back(turn.reward);
    }
    EXPECT_TRUE(std::ranges::is_permutation(rewards, all));
    orders.insert(rewards);
  }
  EXPECT_EQ(orders.size(), 4);
}

TEST_P(Steps, RecordedAndUnrecordedStepsGiveTheSameBits) {
  const Corridor corridor;
  std::vector<Settings> all(3, small_settings());
  all[1].architecture.payload_head = PayloadHead::kJoint;
  all[1].trust_region = rl::TrustRegion::kState;
  all[1].acting = Acting::kSampled;
  all[1].episodes_per_step = 3;
  all[1].updates_per_step = 2;
  all[2].architecture.hidden.assign(17, 3);  // past what the fused network takes
  for (Settings& settings : all) {
    Population recorded(device(), corridor, settings, {learner_settings(0), learner_settings(1)});
    settings.recorded = false;
    Population unrecorded(device(), corridor, settings, {learner_settings(0), learner_settings(1)});
    const auto start = weights_of(recorded);
    const int steps = settings.architecture.hidden.size() > 1 ? 2 : 5;
    run(recorded, steps);
    run(unrecorded, steps);
    EXPECT_NE(weights_of(recorded), start);
    EXPECT_EQ(weights_of(recorded), weights_of(unrecorded));
  }
}

TEST_P(Steps, LearnersThatDifferInEveryScalarLearnAsEachDoesAlone) {
  const Corridor corridor;
  const auto trained = [&](const std::vector<rl::LearnerSettings>& learners) {
    Population population(device(), corridor, small_settings(), learners);
    run(population, 6);
    return weights_of(population);
  };
  const auto together = trained({learner_settings(0), learner_settings(1), learner_settings(2)});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(together[i], trained({learner_settings(i)})[0]) << "learner " << i;
}

TEST_P(Steps, EveryScalarCounts) {
  std::vector<rl::LearnerSettings> learners(13, learner_settings(1));
  auto changed = learners.begin();
  for (const auto field : {&AcerScalars::discount, &AcerScalars::trace_lambda, &AcerScalars::truncation,
                           &AcerScalars::trust_delta, &AcerScalars::entropy_weight,
                           &AcerScalars::critic_weight, &AcerScalars::reward_scale}) {
    (++changed)->acer.*field /= 4;
  }
  (++changed)->adam.learning_rate /= 4;
  (++changed)->adam.average_decay /= 4;
  (++changed)->exploration.start /= 4;
  (++changed)->exploration.end /= 4;
  (++changed)->exploration.episodes /= 2;
  const Corridor corridor;
  Population population(device(), corridor, small_settings(), learners);
  run(population, 4);
  const auto weights = weights_of(population);
  for (std::size_t i = 1; i < weights.size(); ++i) EXPECT_NE(weights[i], weights[0]) << "scalar " << i;
}

TEST_P(Steps, AStepPlaysItsEpisodesAndThenMakesItsUpdates) {
  const Corridor corridor;
  Settings settings = small_settings();
  settings.episodes_per_step = 4;
  settings.updates_per_step = 3;
  Population whole(device(), corridor, settings, {learner_settings(0)});
  run(whole, 1);
  EXPECT_EQ(counters_of(whole), (std::vector{4, 3}));

  // The same from single episodes with no update, and then updates alone.
  settings.episodes_per_step = 1;
  settings.updates_per_step = 0;
  Population piecemeal(device(), corridor, settings, {learner_settings(0)});
  run(piecemeal, 4);
  for (int i = 0; i < 3; ++i) piecemeal.learner().update(piecemeal.replay().sample());
  EXPECT_EQ(weights_of(whole), weights_of(piecemeal));
}

TEST_P(Steps, SampledActingStoresPiAsMu) {
  for (const PayloadHead head : {PayloadHead::kJoint, PayloadHead::kSlots}) {
    const Corridor corridor({.doors = 1});
    Settings settings = small_settings();
    settings.architecture.payload_head = head;
    settings.acting = Acting::kSampled;
    settings.episodes_per_step = settings.batch_episodes = 4;
    settings.updates_per_step = 0;
    Population population(device(), corridor, settings, {{.exploration = {0, 0}}});
    run(population, 1);

    const Batch batch = population.replay().sample();
    const rl::ActorCritic& model = population.learner().model();
    const Heads heads = model({batch.observation, batch.payload_rows, population.learner().weights()}).heads;
    std::vector<float> ratios = assess(model.space(), heads, batch).turns.field(&Assessment::ratio).to_host();
    ratios.resize(batch.turns.live().to_host<int>()[0]);
    EXPECT_GT(batch.payload_rows.to_host<int>()[0], 0);
    // π and μ each take fewer than 8 roundings from the same logits.
    EXPECT_TRUE(near(ratios, std::vector(ratios.size(), 1), 16 * FLT_EPSILON));
  }
}

/// GPU allocations, host waits, kernel launches and graph launches so far, or on the CPU the heap's
/// allocations.
std::optional<std::array<std::int64_t, 4>> costs(Device device) {
  if (!device.is_cuda()) return {{heap_allocations()}};
  const auto counters = emulator_counters();
  if (!counters) return {};
  return {{counters->allocations, counters->host_waits, counters->kernel_launches, counters->graph_launches}};
}

TEST_P(Steps, ARecordedStepIsOneLaunchThatNeitherAllocatesNorWaits) {
  if (!costs(device())) GTEST_SKIP() << "a real GPU keeps no counts";
  const Corridor corridor;
  for (const char* const algorithm : {"acer", "acer-composed"}) {
    Settings settings = small_settings();
    settings.algorithm = algorithm;
    Population recorded(device(), corridor, settings, {learner_settings(0), learner_settings(1)});
    auto expected = costs(device()).value();
    run(recorded, 2);
    const auto after = costs(device()).value();
    expected[3] += device().is_cuda() ? 2 : 0;
    EXPECT_EQ(after, expected);

    settings.recorded = false;
    Population unrecorded(device(), corridor, settings, {learner_settings(0)});
    const auto before = costs(device()).value();
    run(unrecorded, 1);
    EXPECT_GT(costs(device()).value()[0], before[0]) << "the count sees no allocations";
  }
}

TEST_P(Steps, ReplaysSeeNewCountersEpsilonAndSeeds) {
  const Corridor corridor({.doors = 99});
  Settings settings = small_settings();
  settings.replay_episodes = 5;
  const auto cues_after = [&](std::uint64_t first_seed, std::uint64_t later_seed) {
    Population population(device(), corridor, settings, {{.seed = first_seed, .exploration = {1, 0.25F, 4}}});
    run(population, 2);
    population.seeds().assign(std::vector{later_seed});
    run(population, 3);
    EXPECT_EQ(counters_of(population), (std::vector{5, 5}));
    std::vector<float> epsilons;
    std::vector<std::vector<int>> cues;
    for (const HostEpisode& episode : population.replay().episodes(0)) {
      epsilons.push_back(episode.back().turn.epsilon);
      cues.emplace_back();
      for (const rl::HostTurn& turn : episode) cues.back().push_back(turn.cells[0].index);
    }
    EXPECT_TRUE(near(epsilons, {1, 0.75, 0.5, 0.25, 0.25}, FLT_EPSILON));
    return cues;
  };
  const auto first = cues_after(1, 1);
  const auto second = cues_after(2, 2);
  EXPECT_NE(first[0], first[1]);
  EXPECT_NE(first[2], second[2]);
  EXPECT_EQ(cues_after(1, 2), (std::vector{first[0], first[1], second[2], second[3], second[4]}));
}

}  // namespace
}  // namespace acerlab::test
