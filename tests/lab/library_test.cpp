// lab as a C++ program uses it.
#include <cmath>

#include "engine/files.h"
#include "engine/ops.h"
#include "lab/runs/chat.h"
#include "lab/runs/evaluate.h"
#include "lab/settings/config.h"
#include "lab/studies/sweep.h"
#include "rl/algorithm.h"
#include "rl/trainer.h"
#include "rl/update.h"
#include "tests/engine/errors.h"
#include "tests/support/scratch.h"

namespace acerlab::test {
namespace {

class Library : public ::testing::Test {
 protected:
  static lab::Settings quick(lab::Settings settings) {
    settings.insert({{"dialogues", 8}, {"eval-every", 4}, {"eval-dialogues", 8}, {"device", "cpu"}});
    return settings;
  }
  static std::string policy_of(const lab::Run& run) {
    const std::string bytes = read_whole(run.folder / "seed-0/policy.safetensors");
    EXPECT_FALSE(bytes.empty());
    return bytes;
  }

 private:
  Scratch scratch_;
};

TEST_F(Library, TrainsStopsResumesEvaluatesAndChats) {
  const lab::Settings settings = quick({{"hidden", {8, 4}}, {"seeds", 2}, {"learning_rate", {0.01, 0.02}}});
  const lab::Run whole = lab::train(settings);
  EXPECT_TRUE(whole.complete);
  EXPECT_EQ(whole.config.learner_settings().at(1).adam.learning_rate, 0.02F);

  bool seen = false;
  const lab::Run stopped = lab::train(settings, {.on_snapshot = [&](int, const lab::Scores&) { seen = true; },
                                                 .should_stop = [&] { return seen; }});
  EXPECT_TRUE(stopped.interrupted && !stopped.complete);
  EXPECT_EQ(stopped.played, 4);
  const lab::Run resumed = lab::train({{"resume", stopped.folder}});
  EXPECT_EQ(policy_of(resumed), policy_of(whole));
  EXPECT_EQ(resumed.snapshots.size(), 2);

  const lab::Evaluation test = lab::evaluate(whole.folder, {{"dialogues", 8}, {"device", "cpu"}});
  EXPECT_EQ(test.mean().reward, lab::mean(whole.snapshots.at(8)).reward);
  EXPECT_EQ(lab::evaluate_policies({lab::SavedPolicy(lab::RunFolder::open(whole.folder), {{"seed", 1}})},
                                   {{"dialogues", 8}, {"device", "cpu"}})
                .mean()
                .reward,
            test.scores.at(1).score.reward);
  EXPECT_EQ(lab::Chat(whole.folder).answer({{"inform(food=thai)"}}).heard, R"x(inform(food="thai"))x");
}

TEST_F(Library, SweepsAStudy) {
  write_whole("study.toml", "hidden = 4\n[grid]\ntruncation = [1, 5]\n");
  const auto found = lab::sweep("study.toml", quick({{"seeds", 2}}));
  EXPECT_EQ(found.value_or(lab::Sweep()).trained, 4);
  EXPECT_EQ(found.value_or(lab::Sweep()).curves.at(1).at(1).played(), 8);
}

TEST_F(Library, RefusesAValueOfAnotherTypeAndWritesNothing) {
  const std::vector<std::pair<lab::Settings, std::string>> cases{
      {{{"dialogues", 2.0}}, "--dialogues cannot be '2.0'; give a whole number"},
      {{{"dialogues", "many"}}, "cannot be 'many'"},
      {{{"dialogues", {1, 2}}}, "cannot be '1,2'"},
      {{{"dialogues", true}}, "cannot be 'true'"},
      {{{"dialogues", std::int64_t{1} << 40}}, "fits 32 bits"},
      {{{"discount", std::nan("")}}, "finite"},
      {{{"hidden", std::vector<int>()}}, "--hidden cannot be ''"},
      {{{"learning-rat", 0.1}}, "did you mean learning-rate?"},
      {{{"eval-every", 1}, {"eval_every", 2}}, "set twice"}};
  for (const auto& [settings, words] : cases)
    EXPECT_TRUE(refuses<InputError>([&, &settings = settings] { lab::train(settings); }, {words}));
  EXPECT_TRUE(std::filesystem::is_empty("."));
}

TEST_F(Library, ALearnerMadeFromRlHasTheDefaultsOfTheCommand) {
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    auto [settings, learner, payloads, inputs, segment] = rl::defaults_of(algorithm.name);
    const int dialogues = algorithm.name.starts_with("enac") ? 50 : 4;
    const lab::Run run = lab::train(quick({{"algo", algorithm.name}, {"dialogues", dialogues}}));
    learner.exploration.episodes = dialogues;
    rl::Trainer trainer(Device::cpu(), run.task->environment(), settings, {learner}, 1);
    trainer.train(dialogues);
    const rl::Policy saved = rl::Policy::read(run.folder / "seed-0/policy.safetensors");
    ArrayFile expected = saved.file(), actual = trainer.policies().front().file();
    expected.metadata.clear();
    actual.metadata.clear();
    EXPECT_EQ(actual.checksum(), expected.checksum()) << algorithm.name;
  }
}

TEST_F(Library, ASettingBeatsAnAlgorithmsDefault) {
  EXPECT_FALSE(lab::configure({{"algo", "gptd"}}).task.master_actions);
  const lab::Config config = lab::configure({{"algo", "gptd"}, {"actions", "master"}, {"boldness", 0.25}});
  EXPECT_TRUE(config.task.master_actions);
  EXPECT_EQ(rl::hyperparameter(config.training, config.learner_settings().front(), "boldness"), 0.25);
}

/// Shrinks the weights, as fast as its own setting says.
rl::Descent shrink(const rl::UpdateInputs& inputs) {
  return {{inputs.hyperparameters["shrinkage"] * inputs.weights}};
}

// Nothing but this test names the learner or its setting.
TEST_F(Library, AProgramsOwnLearnerAndItsSettingNeedOnlyTheirDeclaration) {
  const rl::Algorithm own{
      .name = "shrink",
      .engine = {.descent = shrink, .on_policy = true, .adam = false},
      .set_defaults = [](rl::Defaults& defaults) { defaults.learner.adam.learning_rate = 1; },
      .knobs = {{"shrinkage", "The share of each weight that an update takes", 0.5, 0, 1}}};
  rl::add_algorithm(own);
  EXPECT_TRUE(refuses<InputError>([&] { rl::add_algorithm(own); }, {"already"}));
  EXPECT_TRUE(refuses<InputError>([] { rl::add_algorithm({.name = "idle"}); }, {"engine.descent"}));

  const auto first_weight = [](const lab::Run& run) {
    return rl::Policy::read(run.folder / "seed-0/policy.safetensors").weights.front();
  };
  const lab::Run kept = lab::train(quick({{"algo", "shrink"}, {"shrinkage", 0}}));
  const lab::Run halved = lab::train(quick({{"algo", "shrink"}}));
  EXPECT_NE(first_weight(kept), 0);
  EXPECT_EQ(first_weight(halved), first_weight(kept) / 256);
  const lab::Run both = lab::train(quick({{"algo", "shrink"}, {"seeds", 2}, {"shrinkage", {0.5, 0.0}}}));
  EXPECT_EQ(first_weight(both), first_weight(halved));
  EXPECT_TRUE(holds(read_whole(both.folder / "config.toml"), "shrinkage = [0.5, 0.0]"));
  EXPECT_TRUE(holds(read_whole(halved.folder / "config.toml"), "shrinkage = 0.5"));
  EXPECT_EQ(lab::fingerprint(halved.config).at("shrinkage"), "0.5");
  EXPECT_EQ(lab::setting("shrinkage").default_text, "shrink: 0.5");
  const auto refused = [](const lab::Settings& settings, const std::string& words) {
    return refuses<InputError>([&] { lab::train(settings); }, {words});
  };
  EXPECT_TRUE(refused({{"resume", halved.folder}, {"shrinkage", 0.1}}, "--shrinkage differs"));
  EXPECT_TRUE(refused({{"algo", "shrink"}, {"shrinkage", 2}}, "from 0 to 1"));
  EXPECT_TRUE(refused({{"algo", "shrink"}, {"discount", 0.5}}, "not a setting of shrink"));
  EXPECT_TRUE(refused({{"shrinkage", 0.1}}, "--algo shrink"));
}

TEST_F(Library, ConfigTomlAndTheFingerprintFollowEachDeclaration) {
  using enum lab::Setting::Effect;
  for (const lab::Setting& setting : lab::all_settings()) {
    if (!setting.belongs_to(lab::kDialogueTask) || setting.readers().empty()) continue;
    const lab::Config config = lab::configure({{"algo", setting.readers().front()}});
    write_whole("config.toml", lab::config_text(config));
    const lab::Settings saved = lab::read_config("config.toml");
    EXPECT_EQ(saved.contains(setting.name) ? saved.at(setting.name).text() : "", setting.get(config).text())
        << setting.name;
    EXPECT_EQ(lab::fingerprint(config).contains(setting.name),
              setting.effect == kLearning || setting.effect == kScores)
        << setting.name;
  }
}

// Each learner with its own defaults, against the same learner after as little training as it can have.
void expect_to_learn(const char* algorithm, int least, int enough) {
  const auto reward_after = [&](int dialogues) {
    const lab::Settings settings{{"algo", algorithm},       {"actions", "summary"}, {"dialogues", dialogues},
                                 {"eval-every", dialogues}, {"seeds", 2},           {"device", "cpu"}};
    return lab::mean(lab::train(settings).snapshots.at(dialogues)).reward;
  };
  EXPECT_LT(reward_after(least), 7);
  EXPECT_GT(reward_after(enough), 11);
}

// These are slow under the sanitizers, so each is a test of its own, which can run beside another.
TEST_F(Library, EnacLearnsToHoldDialogues) { expect_to_learn("enac", 50, 750); }
TEST_F(Library, OffPolicyEnacLearnsToHoldDialogues) { expect_to_learn("enac-er", 25, 400); }
TEST_F(Library, GpLearnsToHoldDialogues) { expect_to_learn("gp", 1, 500); }
TEST_F(Library, GptdLearnsToHoldDialogues) { expect_to_learn("gptd", 1, 200); }
TEST_F(Library, KtdLearnsToHoldDialogues) { expect_to_learn("ktd", 1, 200); }

}  // namespace
}  // namespace acerlab::test
