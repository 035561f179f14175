// Flags and config files: what they set, and what is refused.
#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <utility>

#include "lab/settings/config.h"
#include "tests/app/program.h"

namespace acerlab::test {
namespace {

using Case = std::pair<const char*, const char*>;

TEST_F(Program, BadUsageIsOneLineAndWritesNothing) {
  constexpr Case kCases[] = {
      {"", "name a command"},
      {"trian", "'trian'; give train"},
      {"train --learning_rate 0.1", "did you mean --learning-rate?"},
      {"train --entropy=0.1", "did you mean --entropy-weight?"},
      {"train --json=perhaps", "true or false"},
      {"train stray", "'stray'"},
      {"train --dialogues", "--dialogues"},
      {"train --out --json", "--out needs DIR"},
      {"train --out ''", "--out needs DIR"},
      {"train --dialogues -5", "--dialogues cannot be '-5'"},
      {"train --dialogues 2.5", "whole number"},
      {"train --dialogues 99999999999", "--dialogues"},
      {"train --seed -1", "--seed"},
      {"train --seeds 0", "--seeds"},
      {"train --env 9", "from 1 to 8"},
      {"train --error-rate 0.6", "from 0 to 0.5"},
      {"train --discount nan", "finite"},
      {"train --truncation inf", "finite"},
      {"train --reward-scale 1e39", "fits 32 bits"},
      {"train --learning-rate 0", "above 0"},
      {"train --hidden 130,,50", "--hidden"},
      {"train --trace retrase", "retrace, importance, tree-backup or q-lambda"},
      {"train --trace 'two\nlines'", "'two lines'"},
      {"train --preset tuned --algo dqn", "--algo acer or acer-composed"},
      {"train --seeds 2 --truncation 1,5,10", "3 values for 2 seeds"},
      {"train --dialogues 4000 --dialogues-per-step 64", "try --dialogues 4032"},
      {"train --dialogues-per-step 4 --stop-after 6", "try --stop-after 8"},
      {"train --dialogues-per-step 4 --replay-dialogues 2", "replay"},
      {"train --device gpu", "auto, cpu, cuda or cuda:N"},
      {"train --device cuda:x", "GPU number"},
      {"train --device cuda --json", "no GPU can be used"},
      {"train --domain hotels", "hotels"},
      {"train --domain absent-rules.json", "absent-rules.json"},
      {"train --config absent.toml", "cannot read absent.toml"},
      {"train --config .", "cannot read ."},
      {"train --resume absent", "absent does not exist"},
      {"eval", "DIR|general|handcrafted|random"},
      {"eval handcrafed", "handcrafted or random"},
      {"eval .", "holds no config.toml"},
      {"eval random --dialogues 0", "--dialogues"},
      {"eval random --device cuda", "no GPU can be used"},
  };
  for (const auto& [arguments, words] : kCases) EXPECT_TRUE(refuses(arguments, words));
}

TEST_F(Program, ABadConfigFileIsRefusedByItsLine) {
  constexpr Case kCases[] = {
      {"discont = 0.9", "run.toml:2: there is no setting 'discont'; did you mean discount?"},
      {"discount = '0.9'", "without quotes"},
      {"discount = nan", "run.toml:2: discount"},
      {"discount = []", "run.toml:2: discount"},
      {"discount = 0,9", "run.toml:2"},
      {"dialogues = 10.5", "whole number"},
      {"dialogues = [1, 2]", "not a list"},
      {"hidden = [[130], [50]]", "not a list"},
      {"no_graph = 1", "true or false"},
      {"trace = 3", "text in quotes"},
      {"trace = retrace", "text in quotes"},
      {"acting = 'gredy'", "greedy or sampled"},
      {"gymnasium = 'CartPole-v1'", "run.toml:2: gymnasium is for a run on a Gymnasium environment"},
      {"[acer]\ndiscount = 0.9", "top level"},
      {"trust_delta = 1\ntrust-delta = 2", "set twice"},
  };
  for (const auto& [line, words] : kCases) {
    write("run.toml", fmt::format("env = 1\n{}\n", line));
    EXPECT_TRUE(refuses("train --config run.toml", words));
  }
}

TEST_F(Program, HelpNamesEverySetting) {
  const std::string help = run("train --help").out;
  for (const lab::Setting& setting : lab::all_settings()) {
    if (!setting.belongs_to(lab::kDialogueTask)) continue;
    EXPECT_TRUE(holds(help, "--" + setting.name + (setting.alias.empty() ? ' ' : ',')));
  }
  EXPECT_TRUE(holds(help, "[130,50]"));
  EXPECT_TRUE(holds(run("eval --help").out, "--error-rate"));
  EXPECT_TRUE(holds(run("--help").out, "eval"));
}

TEST_F(Program, EachKeyReachesItsOwnField) {
  write("run.toml", R"(
      dialogues = 60
      seed = 5_000_000_000
      seeds = 2
      eval_every = 7
      eval_dialogues = 9
      env = 5
      error_rate = 0.25
      actions = "summary"
      algo = "acer-composed"
      payload_head = "joint"
      hidden = [3, 4, 5]
      weight_deviation = 0.5
      trace = "tree-backup"
      trust_region = "state"
      acting = "sampled"
      batch_dialogues = 11
      replay_dialogues = 13
      dialogues_per_step = 3
      updates = 4
      discount = [0, 0.1]
      trace_lambda = 0.2
      truncation = 0.3
      trust_delta = 0.4
      average_decay = 0.5
      entropy_weight = 0.6
      critic_weight = 0.7
      reward_scale = 0.8
      learning_rate = 0.9
      steady_updates = 17
      epsilon_start = 0.11
      epsilon_end = 0.12
      epsilon_dialogues = [30, 40]
      device = "cuda:1"
      threads = 6
      no_graph = true)");
  write("again.toml", lab::config_text(lab::configure(lab::read_config("run.toml"))));
  const lab::Config config = lab::configure(lab::read_config("again.toml"));
  const rl::Settings& training = config.training;
  const auto [seed, acer, adam, exploration, knobs] = config.learner_settings().at(1);

  EXPECT_EQ((std::vector{config.episodes, config.eval_every, config.eval_episodes, config.envs.front(),
                         training.batch_episodes, training.replay_episodes, training.episodes_per_step,
                         training.updates_per_step, exploration.episodes, config.threads.value_or(0)}),
            (std::vector{60, 7, 9, 5, 11, 13, 3, 4, 40, 6}));
  EXPECT_EQ((std::vector{acer.discount, acer.trace_lambda, acer.truncation, acer.trust_delta,
                         adam.average_decay, acer.entropy_weight, acer.critic_weight, acer.reward_scale,
                         adam.learning_rate, exploration.start, exploration.end, training.weight_deviation}),
            (std::vector{0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F, 0.8F, 0.9F, 0.11F, 0.12F, 0.5F}));
  EXPECT_EQ(adam.steady_steps, 17);
  EXPECT_EQ(seed, 5'000'000'001);
  EXPECT_EQ(config.task.error_rate, 0.25);
  EXPECT_FALSE(config.task.master_actions);
  EXPECT_EQ(training.algorithm, "acer-composed");
  EXPECT_EQ(training.architecture.payload_head, rl::PayloadHead::kJoint);
  EXPECT_EQ(training.architecture.hidden, (std::vector{3, 4, 5}));
  EXPECT_EQ(training.trace, rl::Trace::kTreeBackup);
  EXPECT_EQ(training.trust_region, rl::TrustRegion::kState);
  EXPECT_EQ(training.acting, rl::Acting::kSampled);
  EXPECT_FALSE(training.recorded);
  EXPECT_EQ(config.device, "cuda:1");
}

TEST_F(Program, TheThesisPresetKeepsEverySeedsStepSize) {
  write("thesis.toml", "preset = 'thesis'\nseeds = 3");
  EXPECT_EQ(lab::configure(lab::read_config("thesis.toml")).learner_settings().at(2).adam.steady_steps, 0);
  EXPECT_EQ(lab::configure({}).learner_settings().at(0).adam.steady_steps, 4000);
}

TEST_F(Program, TheTunedPresetYieldsToFlagsButNotToAHeadStart) {
  const auto epsilon = [](const lab::Settings& arguments) {
    return lab::setting("epsilon-start").get(lab::configure(arguments)).text();
  };
  const lab::Value tuned = "tuned", some = 10;
  EXPECT_EQ(epsilon({{"pretrain", some}}), "0.3");
  EXPECT_EQ(epsilon({{"pretrain", some}, {"preset", tuned}}), "0.2");
  EXPECT_EQ(epsilon({{"epsilon-start", 0.5}, {"preset", tuned}}), "0.5");
}

TEST_F(Program, EpsilonFallsOverTheWholeRunByDefault) {
  EXPECT_EQ(lab::configure({{"dialogues", 123}}).learner_settings().at(0).exploration.episodes, 123);
}

TEST_F(Program, AFileAsPeopleSaveItReadsLikeACleanOne) {
  write("clean.toml", "truncation = 2.0\ntrust_region = \"off\"\ntrace = \"q-lambda\"\nhidden = [64]\n");
  write("saved.toml",
        "\xEF\xBB\xBF"
        "Truncation=2 # c\r\n\r\n\ttrust-region = ' Off '\r\ntrace = 'Q_lambda'\r\nhidden = 64");
  EXPECT_EQ(lab::config_text(lab::configure(lab::read_config("saved.toml"))),
            lab::config_text(lab::configure(lab::read_config("clean.toml"))));
}

TEST_F(Program, EveryFloatComesBackFromAConfigFile) {
  constexpr std::uint32_t kInfinity = 0x7F800000;
  lab::Config config;
  for (std::uint32_t bits = 1; bits < kInfinity; bits += kInfinity / 997) {
    config.per_seed.emplace_back().learner.acer.truncation = std::bit_cast<float>(bits);
  }
  write("run.toml", lab::config_text(config));
  const lab::Config again = lab::configure(lab::read_config("run.toml"));
  for (std::size_t i = 0; i < config.per_seed.size(); ++i) {
    ASSERT_EQ(again.per_seed.at(i).learner.acer.truncation, config.per_seed[i].learner.acer.truncation);
  }
}

}  // namespace
}  // namespace acerlab::test
