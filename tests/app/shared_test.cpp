// The shared network through the commands: any table, several at once, and the policy that ships.
#include <fmt/core.h>

#include "rl/algorithm.h"
#include "tests/app/program.h"
#include "tests/support/tables.h"

namespace acerlab::test {
namespace {

constexpr const char* kFewDialogues = "train --dialogues 8 --eval-every 4 --eval-dialogues 8 --json ";

TEST_F(Program, EveryAlgorithmOnTheEngineTakesTheSharedNetworkToAnotherTable) {
  write("other.csv", invented_table(60, {3, 4, 5}));
  write("in", "inform(s0=v1)\n");
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    if (algorithm.runs_on_host()) continue;
    for (const std::string actions : {"master", "summary"}) {
      const std::string out = algorithm.name + '-' + actions;
      SCOPED_TRACE(out);
      const std::string start =
          fmt::format("{} --network shared --algo {} --actions {} --dialogues-per-step 2", kFewDialogues,
                      algorithm.name, actions);
      const Finished whole = run(fmt::format("{} --out {}", start, out));
      run(fmt::format("{} --stop-after 6 --out {}-parts", start, out));
      run(fmt::format("train --resume {}-parts", out));
      EXPECT_TRUE(files(out + "-parts") == files(out));
      EXPECT_EQ(run("eval --dialogues 8 --json " + out).field("reward"), whole.field("reward"));
      EXPECT_TRUE(holds(run("eval --dialogues 8 --json --domain other.csv " + out).out, "request_s2"));
      EXPECT_TRUE(holds(run(fmt::format("chat {} --domain other.csv --explain <in", out)).out, "actions "));
    }
  }
}

TEST_F(Program, ARunOnSeveralTablesKeepsACopyOfEachAndResumes) {
  std::filesystem::create_directory("a");
  std::filesystem::create_directory("b");
  write("a/data.csv", invented_table(60, {3, 4}));
  write("b/data.csv", invented_table(90, {3, 4, 5, 6}));
  const std::string start =
      fmt::format("{} --domain a/data.csv,b/data.csv,restaurants --env 1,4", kFewDialogues);
  EXPECT_TRUE(holds(run(start + " --out whole").err, "data + data + restaurants, env 1,4"));
  run(start + " --out parts --stop-after 5");
  run("train --resume parts --domain 'a/data.csv, b/data.csv, restaurants' --stop-after 6");
  std::filesystem::remove_all("b");
  run("train --resume parts");
  EXPECT_TRUE(files("parts") == files("whole"));
  run("eval whole --dialogues 3 --transcripts three.jsonl");
  EXPECT_TRUE(holds(read("three.jsonl"), "item with") && holds(read("three.jsonl"), "restaurant with"));
  EXPECT_TRUE(refuses("chat whole", "several tables"));
  EXPECT_TRUE(refuses("train --resume whole --domain a/data.csv", "--domain differs"));
}

TEST_F(Program, RandomTablesComeFromTheirSeedAndASweepTakesLists) {
  write("study.toml",
        "dialogues = 2\neval_dialogues = 30\ndomain = [\"random\", \"restaurants\"]\n[grid]\ntable_seed = "
        "[0, 1]\n");
  const Finished swept = run("sweep study.toml --json");
  EXPECT_NE(swept.field("variants/0/turns"), swept.field("variants/1/turns"));
}

TEST_F(Program, AFlatNetworkTakesSeveralEditionsOfOneTable) {
  write("short.csv", invented_table(60, {3, 4}));
  write("long.csv", invented_table(90, {3, 4}));
  const Finished trained =
      run(fmt::format("{} --network flat --hidden 8 --domain short.csv,long.csv --out run", kFewDialogues));
  EXPECT_EQ(run("eval run --dialogues 8 --json").field("reward"), trained.field("reward"));
}

TEST_F(Program, ATableWithACommaInItsNameIsOneTable) {
  write("cheap, good.csv", invented_table(60, {3, 4}));
  EXPECT_TRUE(holds(train("--domain 'cheap, good.csv'").err, "cheap, good, env 1"));
}

TEST_F(Program, ASharedPolicyKeepsItsChoicesOfColumnsOnlyForATableThatHasThem) {
  write("first.csv", invented_table(60, {3, 4, 5}));
  write("wider.csv", invented_table(90, {4, 4, 5, 6}));
  write("narrower.csv", invented_table(40, {3, 4}));
  run(fmt::format("{} --network shared --domain first.csv --search-slots s0,s2 --out run", kFewDialogues));
  EXPECT_FALSE(holds(run("eval run --dialogues 1 --json --domain wider.csv").out, "request_s1"));
  EXPECT_TRUE(holds(run("eval run --dialogues 1 --json --domain narrower.csv").out, "request_s1"));
}

TEST_F(Program, WhatTheSharedNetworkCannotDoIsRefusedWithWhatWould) {
  write("other.csv", invented_table(60, {3, 4}));
  train("--out flat");
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"train --network shared --belief full", "leave out --belief"},
      {"train --network shared --hidden 16", "2 widths"},
      {"train --network shared --payload-head joint", "--payload-head slots"},
      {"train --network shared --algo gp", "not a setting of gp"},
      {"train --preset general --algo dqn", "general preset"},
      {"train --network flat --domain other.csv,restaurants", "use a shared network"},
      {"train --domain other.csv,", "--domain cannot be"},
      {"train --domain other.csv,absent.csv", "absent.csv"},
      {"train --domain other.csv,restaurants --pretrain 5", "one table"},
      {"train --env 1,9", "--env cannot be '9'"},
      {"train --init-from general --domain other.csv --network flat --hidden 16,32", "the shared network"},
      {"eval flat --domain other.csv,restaurants", "give one table"},
      {"train --resume general", "--init-from general"},
      {"eval general --domain other.csv --actions summary", "master actions"},
      {"eval general --domain other.csv --belief compact", "does not fit"},
      {"chat general", "--domain"},
      {"chat other.csv --domain other.csv", "give one"},
      {"chat absent.csv", "absent.csv"},
      {"bench --network shared", "--train"},
  };
  for (const auto& [arguments, words] : kCases) EXPECT_TRUE(refuses(arguments, words));
}

TEST_F(Program, ASharedPolicyWhoseNodesDoNotFitIsRefusedByName) {
  run(fmt::format("{} --network shared --out run", kFewDialogues));
  const std::string path = "run/seed-0/policy.safetensors";
  const ArrayFile intact = ArrayFile::read(path);
  for (const auto& [key, text] : {std::pair{"nodes", "0"},
                                  {"nodes", "7"},
                                  {"nodes", "999"},
                                  {"nodes", "-1"},
                                  {"acting_nodes", "4"},
                                  {"node_cells", "[]"},
                                  {"payload_head", "joint"}}) {
    ArrayFile damaged = intact;
    damaged.metadata.erase("crc32");
    damaged.metadata[key] = text;
    damaged.write(path);
    EXPECT_TRUE(refuses("eval run", path)) << key << ' ' << text;
  }
}

TEST_F(Program, TheShippedPolicyLeadsOnATableThatItNeverSawAndTrainsOn) {
  const Finished tested = run("eval general --domain restaurants --dialogues 1200 --json");
  EXPECT_GT(tested.number("reward"), tested.number("handcrafted_reward") + 1);
  EXPECT_LT(tested.number("slots_per_inform"), 4);
  const Finished further =
      run("train --init-from general --domain restaurants --env 3 --dialogues 20 --out run --json");
  EXPECT_GT(further.number("reward"), further.number("handcrafted_reward"));
  EXPECT_TRUE(holds(read("run/config.toml"), "discount = 0.99\n"));
  EXPECT_TRUE(holds(read("run/config.toml"), "learning_rate = 0.0003\n"));
  run("train --resume run --dialogues 30");
}

TEST_F(Program, AFolderCalledGeneralComesBeforeTheShippedPolicy) {
  train("--out general");
  EXPECT_TRUE(holds(run("eval general --dialogues 2").err, "268 belief cells"));
  write("other.csv", invented_table(60, {3, 4}));
  EXPECT_TRUE(
      holds(run("chat other.csv </dev/null").out, "hello()"));  // a table always gets the one that ships
}

TEST_F(Program, WithASlotCostAndNoMasksAWideTableDoesNotTeachItToGiveUp) {
  write("wide.csv", invented_table(120, std::vector(16, 4)));
  const Finished trained =
      run("train --preset general --domain wide.csv --env 4 --slot-cost 1 --dialogues 1500 --eval-every 1500 "
          "--eval-dialogues 500 --json");
  EXPECT_GT(trained.number("reward"), trained.number("handcrafted_reward"));
  EXPECT_LT(trained.number("slots_per_inform"), 4);
}

TEST_F(Program, TheProfileOfASharedNetworkCountsItsWork) {
  const Finished profiled =
      run("profile --preset general --batch-dialogues 2 --warm-up 4 --steps 1 --seconds 0");
  EXPECT_TRUE(holds(profiled.out, "shared_backward"));
}

TEST_F(Program, OnTheEmulatorTheSharedNetworkPassesTheCheckAndScoresAsTheCpuDoes) {
  const std::string flags =
      "train --network shared --hidden 4,8 --dialogues 2 --eval-dialogues 3 --weight-deviation 0.3 "
      "--batch-dialogues 2 "
      "--epsilon-start 1 --epsilon-end 1 --json --out ";
  run(flags + "cpu");
  EXPECT_EQ(
      shell(fmt::format("{} {} gpu --device cuda", program("acerlab-emulated"), flags)).field("kernels"),
      "\"tuned\"");
  EXPECT_EQ(read("gpu/metrics.csv"), read("cpu/metrics.csv"));
}

}  // namespace
}  // namespace acerlab::test
