// The trainer, its checkpoints and its policies.
#include <cfloat>
#include <filesystem>

#include "rl/agent.h"
#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

using rl::Policy;
using rl::Settings;
using rl::Trainer;

ACERLAB_BACKEND_SUITE(Training)

std::vector<float> numbers_of(const rl::Evaluation& found) {
  return {found.success.mean, found.reward.mean, found.turns.mean};
}

TEST_P(Training, SaysHowManyLearnersWouldFit) {
  Settings settings = small_settings();
  settings.replay_episodes = 10'000;
  const std::vector learners(1'000'000, learner_settings(0));
  try {
    const Trainer trainer(device(), Corridor(), settings, learners, 1);
    FAIL() << "it fitted";
  } catch (const InputError& error) {
    const std::string message = error.what();
    ASSERT_TRUE(message.starts_with("1000000 learners of ")) << message;
    const double fit = std::stod(message.substr(message.find("; ") + 2));
    const double rows = settings.replay_episodes * (Corridor().spaces().horizon + 1.0);
    const auto memory = static_cast<double>(device().memory());
    EXPECT_LT(fit * rows * sizeof(Turn), memory);
    EXPECT_GT(fit * rows * 10 * sizeof(Turn), memory);
  }
}

TEST_P(Training, ASeedsBitsDependOnNoOtherSeedNoThreadAndNoEvaluation) {
  const Corridor corridor;
  Trainer alone(device(), corridor, small_settings(), {learner_settings(1)}, 1);
  alone.train(6);
  EXPECT_EQ(alone.episodes(), 6);
  for (const int threads : device().is_cuda() ? std::vector{2} : std::vector{1, 2, 5}) {
    Trainer among(device(), corridor, small_settings(),
                  {learner_settings(0), learner_settings(1), learner_settings(2)}, threads);
    among.train(2);
    EXPECT_EQ(among.evaluate(3).size(), 3);
    among.train(4);
    EXPECT_EQ(weights_of(among)[1], weights_of(alone)[0]) << threads << " threads";
    EXPECT_EQ(numbers_of(among.evaluate(9)[1]), numbers_of(alone.evaluate(9)[0]));
  }
}

/// The mean turns and the success of a policy's first test episodes, each played by itself on the CPU.
std::array<double, 2> played_one_by_one(const Corridor& corridor, const Policy& policy, std::uint64_t seed,
                                        int episodes) {
  const auto one = [](auto value) { return Tensor::filled(Device::cpu(), {1}, value); };
  const rl::Agent agent(policy);
  const auto walk = corridor.open(Device::cpu(), 1, 1);
  std::array<double, 2> means{};
  for (int episode = 0; episode < episodes; ++episode) {
    rl::TimeStep now = walk->reset(one(seed), one(episode), rl::Purpose::kEvaluation);
    while (now.outcome.to_host<rl::Outcome>()[0].status == rl::Status::kRunning) {
      now = walk->step(one(agent.act(now.observation.cells.to_host<kernels::Cell>(), now.mask.to_host())));
      means[0] += 1.0 / episodes;
    }
    means[1] += now.outcome.to_host<rl::Outcome>()[0].success ? 1.0 / episodes : 0;
  }
  return means;
}

TEST_P(Training, EvaluationPlaysEachTestEpisodeOnce) {
  constexpr int kEpisodes = 259;  // in two rounds, which play one too many
  for (const bool on_host : {false, true}) {
    const Corridor corridor({.doors = 1, .limits = {2, 3, 4}, .on_host = on_host});
    Trainer trainer(Device::cpu(), corridor, small_settings(), {learner_settings(0), learner_settings(1)}, 1);
    trainer.train(200);
    const std::vector<Policy> policies = trainer.policies();
    const std::vector<rl::Evaluation> found = rl::evaluate(device(), corridor, policies, {5, 6}, kEpisodes);
    double successes = 0;
    for (int i = 0; i < 2; ++i) {
      const auto [turns, success] = played_one_by_one(corridor, policies[i], 5 + i, kEpisodes);
      EXPECT_TRUE(near({found[i].turns.mean, found[i].success.mean, found[i].reward.mean},
                       {turns, success, 20 * success - turns}, 20 * FLT_EPSILON));
      successes += success;
    }
    EXPECT_GT(successes, 0);
  }
}

TEST_P(Training, ARestoredRunGoesOnToTheSameBits) {
  const TemporaryFile file;
  for (const bool on_host : {false, true}) {
    const Corridor corridor({.limits = {2, 3, 6}, .on_host = on_host});
    Settings settings = small_settings();
    settings.acting = on_host ? rl::Acting::kSampled : rl::Acting::kGreedy;
    const auto start = [&] {
      return Trainer(device(), corridor, settings, {learner_settings(0), learner_settings(1)}, 2);
    };
    Trainer unbroken = start();
    unbroken.train(9);

    // Before the first episode, before replay is full, and after it has wrapped round.
    for (const int stop : on_host ? std::vector{3} : std::vector{0, 6}) {
      Trainer stopped = start();
      stopped.train(stop);
      Trainer resumed = start();
      resumed.train(1);
      resumed.restore([&](int learner) {
        stopped.checkpoint(learner).write(file.path);
        return ArrayFile::read(file.path);
      });
      EXPECT_EQ(resumed.episodes(), stop);
      resumed.train(9 - stop);
      EXPECT_EQ(weights_of(resumed), weights_of(unbroken)) << "stopped after " << stop;
    }
  }
}

TEST_P(Training, ACheckpointThatDoesNotFitIsRefusedByName) {
  const TemporaryFile file;
  const Corridor corridor;
  Trainer trainer(device(), corridor, small_settings(), {learner_settings(0)}, 1);
  trainer.train(3);
  const auto refused = [&](const std::function<void(Settings&, ArrayFile&)>& spoil,
                           const std::string& cause) {
    Settings settings = small_settings();
    ArrayFile saved = trainer.checkpoint(0);
    spoil(settings, saved);
    saved.write(file.path);
    Trainer other(device(), corridor, settings, {learner_settings(0)}, 1);
    return refuses<InputError>([&] { other.restore([&](int) { return ArrayFile::read(file.path); }); },
                               {file.path, cause});
  };
  const auto fill = [](const std::string& name, int value) {
    return [=](Settings& /*settings*/, ArrayFile& saved) {
      const ArrayFile::Sizes sizes = saved.sizes(name);
      saved.set(name, sizes, std::vector(sizes[0], value));
    };
  };
  EXPECT_TRUE(refused([](auto& settings, auto&) { settings.architecture.hidden = {9}; }, "weights"));
  EXPECT_TRUE(refused([](auto& settings, auto&) { settings.replay_episodes = 2; }, "replay holds 2"));
  EXPECT_TRUE(
      refused([](auto& settings, auto&) { settings.acting = rl::Acting::kSampled; }, "behaviour policy"));
  EXPECT_TRUE(refused([](auto&, auto& saved) { saved.metadata.clear(); }, "format"));
  EXPECT_TRUE(refused(fill("replay.summary", 3), "summary action out of range"));
  EXPECT_TRUE(refused(fill("replay.cell_index", 5), "out of range"));
  EXPECT_TRUE(refused(fill("replay.turns", 7), "too short"));
  EXPECT_TRUE(refused(fill("replay.cells", -1), "size -1"));
}

TEST_P(Training, OnlyTheLearnerThatDivergesIsFlagged) {
  const Corridor corridor;
  std::vector learners{learner_settings(0), learner_settings(1), learner_settings(2)};
  learners[1].adam.learning_rate = 1e30F;
  for (const auto acting : {rl::Acting::kGreedy, rl::Acting::kSampled}) {
    Settings settings = small_settings();
    settings.acting = acting;
    Trainer trainer(device(), corridor, settings, learners, 2);
    EXPECT_TRUE(trainer.diverged().empty());
    trainer.train(4);
    EXPECT_EQ(trainer.diverged(), std::vector{1});
  }
}

TEST_P(Training, SettingsThatCannotWorkAreRefused) {
  const Corridor corridor;
  Settings settings = small_settings();
  settings.episodes_per_step = 3;
  const auto train = [&](const Corridor& in, const std::vector<rl::LearnerSettings>& learners) {
    return [&, learners] { Trainer(device(), in, settings, learners, 2).train(4); };
  };
  EXPECT_TRUE(refuses<InputError>(train(corridor, {}), {"no learners"}));
  EXPECT_TRUE(refuses<InputError>(train(corridor, {learner_settings(0)}), {"4 episodes", "steps of 3"}));
  EXPECT_TRUE(
      refuses<InputError>(train(Corridor({.slots = 64}), {learner_settings(0)}), {"at most 63", "64"}));
  settings.episodes_per_step = 5;
  EXPECT_TRUE(refuses<InputError>(train(corridor, {learner_settings(0), learner_settings(1)}),
                                  {"replay holds 4", "the 5"}));
}

Policy untrained(const Corridor& corridor, const rl::Architecture& architecture) {
  return Trainer(Device::cpu(), corridor, {.architecture = architecture, .replay_episodes = 1},
                 {learner_settings(0)}, 1)
      .policies()[0];
}

TEST(PolicyFiles, RoundTrip) {
  const TemporaryFile file;
  for (const int slots : {0, 2}) {
    for (const PayloadHead head : {PayloadHead::kJoint, PayloadHead::kSlots}) {
      const Corridor corridor({.slots = slots});
      const Policy policy = untrained(corridor, {{17, 3}, head});
      policy.write(file.path);
      const Policy read = Policy::read(file.path, corridor.spaces());
      EXPECT_EQ(read.architecture.hidden, (std::vector{17, 3}));
      EXPECT_EQ(read.architecture.payload_head, head);
      EXPECT_EQ(read.weights, policy.weights);
    }
  }
}

TEST(PolicyFiles, RefuseOtherSpacesAndDamageByName) {
  const TemporaryFile file;
  const Corridor corridor;
  const auto refused = [&](const std::function<void(rl::Spaces&)>& change, const std::string& cause) {
    rl::Spaces spaces = corridor.spaces();
    change(spaces);
    return refuses<InputError>([&] { Policy::read(file.path, spaces); }, {file.path, cause});
  };
  const auto same = [](rl::Spaces& /*spaces*/) {};
  EXPECT_TRUE(refused(same, "")) << "a missing file";

  untrained(corridor, {{4}}).write(file.path);
  EXPECT_TRUE(refused([](auto& spaces) { spaces.cells.pop_back(); }, "progress"));
  EXPECT_TRUE(refused([](auto& spaces) { spaces.summary_actions[0] = "wait"; }, "wait"));
  EXPECT_TRUE(refused([](auto& spaces) { spaces.payload_slots[1] = "middle"; }, "middle"));
  EXPECT_TRUE(refused([](auto& spaces) { spaces.has_payload.flip(); }, "does not fit the task"));

  std::filesystem::resize_file(file.path, std::filesystem::file_size(file.path) - 1);
  EXPECT_TRUE(refused(same, "")) << "a cut-off file";
  Trainer(Device::cpu(), corridor, small_settings(), {learner_settings(0)}, 1).checkpoint(0).write(file.path);
  EXPECT_TRUE(refused(same, "format"));
}

}  // namespace
}  // namespace acerlab::test
