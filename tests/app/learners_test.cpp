// Every algorithm through the same commands, and pre-training.
#include <fmt/core.h>

#include <utility>

#include "rl/algorithm.h"
#include "tests/app/program.h"

namespace acerlab::test {
namespace {

TEST_F(Program, EveryAlgorithmResumesRerunsEvaluatesAndChats) {
  write("in", "cheap italian\n");
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    const std::string& name = algorithm.name;
    SCOPED_TRACE(name);
    const std::string start =
        fmt::format("train --algo {} --dialogues 8 --eval-every 4 --eval-dialogues 8 --json {}", name,
                    algorithm.runs_on_host() ? "" : "--hidden 8 --dialogues-per-step 2");
    const Finished whole = run(fmt::format("{} --out {}", start, name));
    run(fmt::format("{} --stop-after 6 --out {}-parts", start, name));
    run(fmt::format("train --resume {}-parts", name));
    run(fmt::format("train --config {0}/config.toml --out {0}-again", name));
    EXPECT_TRUE(files(name + "-parts") == files(name));
    EXPECT_TRUE(files(name + "-again") == files(name));
    EXPECT_EQ(run("eval --dialogues 8 --json " + name).field("reward"), whole.field("reward"));
    const std::string chat = run(fmt::format("chat {} --explain <in", name)).out;
    EXPECT_TRUE(holds(chat, "actions "));
    EXPECT_FALSE(holds(chat, "nan"));
  }
}

TEST_F(Program, WhatAnAlgorithmCannotDoIsRefusedWithWhatWould) {
  run("train --algo gp --dialogues 4 --eval-dialogues 1 --stop-after 2 --out gp");
  train("--algo dqn --out dqn");
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"train --algo sarsa", "gptd or ktd"},
      {"train --algo ktd --actions master", "--actions summary"},
      {"train --algo ktd --belief full", "--belief slot-free"},
      {"train --algo gp --device cuda", "--device cpu"},
      {"train --algo dqn --trust-region off", "--algo acer or acer-composed"},
      {"train --algo a2c --replay-dialogues 5", "not a setting of a2c"},
      {"train --boldness 1", "--algo gp or gptd"},
      {"train --algo gp --pretrain 5", "not a setting of gp"},
      {"train --algo gp --dictionary-size 1.5", "whole number"},
      {"train --algo dqn --q-target triple", "plain or double"},
      {"train --init-from gp", "no network"},
      {"train --init-from dqn --algo acer", "dqn's"},
      {"train --resume gp --algo acer", "--algo differs"},
      {"train --resume gp --boldness 0.123", "--boldness differs"},
      {"eval gp --device cuda", "--device cpu"},
      {"bench --algo dqn", "acer or acer-composed"},
      {"train --pretrain -1", "--pretrain"},
      {"train --pretrain absent.jsonl", "cannot read"},
  };
  for (const auto& [arguments, words] : kCases) EXPECT_TRUE(refuses(arguments, words));
}

TEST_F(Program, AnAlgorithmOnTheHostLeavesAGpuAlone) {
  for (const char* const command :
       {"train --algo gp --dialogues 2 --eval-dialogues 2 --out run", "eval run --dialogues 2"})
    EXPECT_EQ(shell(fmt::format("{} {} --json", program("acerlab-emulated"), command)).field("device"),
              "\"cpu\"");
}

TEST_F(Program, TheTunedPresetBeatsTheHandcraftedPolicyInNoise) {
  const auto trained = run("train --preset tuned --env 3 --dialogues 1000 --seeds 2 --json");
  EXPECT_GT(trained.number("reward"), trained.number("handcrafted_reward") + 1);
}

TEST_F(Program, PretrainingImitatesTheHandcraftedPolicyOrItsTranscripts) {
  EXPECT_GT(run("train --pretrain 500 --dialogues 1 --json").number("success"), 0.95);  // payloads too
  const std::string start =
      "train --actions summary --pretrain-updates 200 --dialogues 2 --eval-dialogues 100 --json ";
  run("eval handcrafted --dialogues 200 --seed 7 --transcripts talks.jsonl");
  EXPECT_LT(run(start).number("success"), 0.5);
  EXPECT_GT(run(start + "--pretrain 200 --out count").number("success"), 0.9);
  EXPECT_TRUE(holds(read("count/config.toml"), "epsilon_start = 0.3\n"));
  EXPECT_GT(run(start + "--pretrain talks.jsonl --out file").number("success"), 0.9);
  run(start + "--pretrain talks.jsonl --stop-after 1 --out parts");
  run("train --resume parts --pretrain talks.jsonl");
  EXPECT_TRUE(files("parts") == files("file"));
  std::filesystem::remove("talks.jsonl");
  for (const std::string name : {"count", "file"}) {
    run(fmt::format("train --config {0}/config.toml --out {0}-again", name));
    EXPECT_TRUE(files(name + "-again") == files(name));
  }
}

TEST_F(Program, BadTranscriptsAreRefusedByTheirLine) {
  const auto after_hello = [](const std::string& act) {
    return fmt::format(
        R"x({{"exchanges": [{{"system": "hello()", "user": "hello()"}}, {{"system": "{}", "user": "affirm()"}}]}})x",
        act);
  };
  const std::pair<std::string, std::string> cases[] = {
      {"{", "t.jsonl:2: it is no JSON object"},
      {R"({"exchanges": [{"system": 1}]})", "in quotes"},
      {R"x({"exchanges": [{"system": "bye()"}]})x", "hello()"},
      {R"({"exchanges": [], "success": false})", "no turn to imitate"},
      {after_hello("request(parking)"), "t.jsonl:2: there is no slot"},
      {after_hello("confirm(phone)"), "must name a search slot"},
      {after_hello("confirm(food)"), "must name a value"},
      {after_hello("inform(food=thai)"), "must name a venue"},
  };
  for (const auto& [line, words] : cases) {
    write("t.jsonl", "\r\n" + line);
    EXPECT_TRUE(refuses("train --pretrain t.jsonl", words));
  }
}

}  // namespace
}  // namespace acerlab::test
