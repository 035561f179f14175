// acerlab train and eval, from the outside.
#include <utility>
#include <vector>

#include "engine/safetensors.h"
#include "lab/settings/value.h"
#include "rl/policy.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"
#include "tests/app/program.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

std::vector<float> weights(const fs::path& seed_folder) {
  const sim::Simulator simulator(sim::restaurants(), {});
  return rl::Policy::read(seed_folder / "policy.safetensors", simulator.spaces()).weights;
}

TEST_F(Program, TrainWritesTheFolderAndTheObjectOfTheContract) {
  const Finished trained = train("--seed 7 --seeds 2 --eval-every 5 --out a/b --json");
  std::string names;
  for (const auto& [name, contents] : files("a/b")) names += name + ' ';
  EXPECT_EQ(names,
            ".lock config.toml diagnostics.csv metrics.csv "
            "seed-7 seed-7/best.safetensors seed-7/checkpoint.safetensors seed-7/policy.safetensors "
            "seed-7/result.json seed-8 seed-8/best.safetensors "
            "seed-8/checkpoint.safetensors seed-8/policy.safetensors seed-8/result.json ");
  EXPECT_EQ(shell("cut -d, -f1,2 a/b/metrics.csv | xargs").out, "dialogues,seed 5,7 5,8 10,7 10,8\n");
  EXPECT_EQ(std::stod(shell("tail -n1 a/b/metrics.csv | cut -d, -f4").out), trained.number("seeds/1/reward"));

  EXPECT_EQ(trained.number("turns"), (trained.number("seeds/0/turns") + trained.number("seeds/1/turns")) / 2);
  EXPECT_TRUE(near(trained.number("reward"), 20 * trained.number("success") - trained.number("turns"), 1e-5));
  EXPECT_GT(trained.number("seconds"), 0);
  EXPECT_TRUE(holds(trained.err, "since no GPU can be used"));
  EXPECT_FALSE(holds(trained.err, "\r")) << "a bar belongs on a terminal";

  const ArrayFile policy = ArrayFile::read("a/b/seed-7/policy.safetensors");
  EXPECT_EQ(policy.sizes("trunk.0.weight"), (ArrayFile::Sizes{12, 268}));
  EXPECT_EQ(policy.sizes("payload_q.bias"), ArrayFile::Sizes{8});
  EXPECT_TRUE(holds(policy.metadata.at("payload_slots"), "phone"));
}

TEST_F(Program, ATerminalGetsABarAndTheSameRun) {
  const std::string command = program() + " train --dialogues 10 --eval-dialogues 2 --hidden 4 --out ";
  // script gives its command a terminal.
  const Finished shown = shell("script -qec " + lab::shell_word(command + "shown") + " /dev/null </dev/null");
  EXPECT_TRUE(holds(shown.out, "━·"));
  EXPECT_TRUE(holds(shown.out, " 10%"));
  shell(command + "piped");
  EXPECT_TRUE(files("shown") == files("piped"));
}

TEST_F(Program, TheSummaryComparesWithTheHandcraftedPolicy) {
  const std::string master = train("--seeds 2 --truncation 1,10").out;
  for (const char* words : {"truncation 10.0", "mean of 2 seeds", "handcrafted", "costs nothing", "hello"}) {
    EXPECT_TRUE(holds(master, words));
  }
  EXPECT_FALSE(holds(train("--actions summary").out, "costs nothing"));
}

TEST_F(Program, ASeedOfAListTrainsAsItWouldAlone) {
  train("--seeds 2 --learning-rate 0.001,0.02 --epsilon-start 0.9,0.5 --threads 2 --out both");
  train("--seed 1 --learning-rate 0.02 --epsilon-start 0.5 --eval-every 3 --no-graph --out alone");
  train("--seed 1 --out usual");
  EXPECT_TRUE(weights("both/seed-1") == weights("alone/seed-1"));
  EXPECT_TRUE(weights("both/seed-1") != weights("usual/seed-1"));
}

TEST_F(Program, ConfigRerunsToTheSameBits) {
  train(
      "--seeds 2 --discount 0.987654321,1 --error-rate 0.123456789012 --acting sampled --preset thesis --out "
      "a");
  run("train --config a/config.toml --out b");
  EXPECT_TRUE(files("a") == files("b"));
}

TEST_F(Program, AFlagBeatsTheFileWhichBeatsThePreset) {
  const auto payload_outputs = [this](const std::string& flags) {
    fs::remove_all("run");
    train("--out run " + flags);
    return ArrayFile::read("run/seed-0/policy.safetensors").sizes("payload_policy.bias").at(0);
  };
  write("slots.toml", "payload_head = 'slots'");
  write("thesis.toml", "preset = 'thesis'");
  EXPECT_EQ(payload_outputs("--preset thesis"), 256);
  EXPECT_EQ(payload_outputs("--preset thesis --config slots.toml"), 8);
  EXPECT_EQ(payload_outputs("--payload-head joint --config slots.toml"), 256);
  EXPECT_EQ(payload_outputs("--config thesis.toml"), 256);
  EXPECT_EQ(payload_outputs("--config thesis.toml --preset default"), 8);
}

TEST_F(Program, NoRunTakesAnothersFolder) {
  const std::string command = program() + " train --dialogues 1 --eval-dialogues 1 --hidden 4";
  shell("for i in 1 2 3 4; do " + command + " & " + command + " --out contested --seed $i & done; wait");
  EXPECT_EQ(shell("ls runs/*/seed-0/policy.safetensors | wc -l").out, "4\n");
  EXPECT_EQ(shell("ls -d contested/seed-* | wc -l").out, "1\n");

  fs::create_directories("empty");
  train("--out empty");
  fs::create_directories("notes");
  write("notes/.hidden", "mine");
  for (const std::string taken : {"empty", "notes", "notes/.hidden", "notes/.hidden/below"}) {
    EXPECT_TRUE(refuses("train --out " + taken, taken));
  }
}

TEST_F(Program, ADivergedSeedKeepsItsLastGoodPolicyAndTheRestGoOn) {
  const Finished failed = shell(program() +
                                " train --dialogues 20 --eval-every 10 --hidden 12,8 --seeds 2 "
                                "--learning-rate 0.001,1e30 --out run --json");
  EXPECT_EQ(failed.code, 0);
  EXPECT_EQ(failed.field("left_out"), R"([{"reason":"diverged","seed":1}])");
  EXPECT_TRUE(holds(failed.err, "seed 1 stopped being finite"));
  EXPECT_TRUE(holds(failed.err, "lower --learning-rate"));
  const Finished filter = shell(program() + " train --algo ktd --ktd-units 3 --process-noise 1 --out ktd");
  EXPECT_EQ(filter.code, 1) << "its only seed diverged";
  EXPECT_TRUE(holds(filter.err, "try settings nearer")) << "KTD has no learning rate";
  train("--seeds 2 --stop-after 0 --out untrained");
  EXPECT_TRUE(weights("run/seed-1") == weights("untrained/seed-1"));
  EXPECT_TRUE(weights("run/seed-0") != weights("untrained/seed-0"));
  run("eval run --dialogues 2");
}

TEST_F(Program, EvalPlaysTheRunsTaskUnlessToldOtherwise) {
  const Finished trained = train("--seeds 3 --actions summary --env 4 --error-rate 0.4 --out run --json");
  fs::current_path("run/seed-1");
  const Finished tested = run("eval .. --dialogues 8 --threads 2 --json");
  EXPECT_EQ(tested.field("seeds"), trained.field("seeds"));
  EXPECT_EQ(tested.field("handcrafted_reward"), trained.field("handcrafted_reward"));

  for (const auto& [flags, meaning] : {std::pair{"", "--env 4 --error-rate 0.4"},
                                       {"--env 3", "--env 3"},
                                       {"--error-rate 0.1", "--env 4 --error-rate 0.1"}}) {
    const std::string users = " --dialogues 50 --seed 9 --json ";
    EXPECT_TRUE(near(run("eval .." + users + flags).number("handcrafted_reward"),
                     run("eval handcrafted" + users + meaning).number("reward"), 1e-9))
        << flags;
  }
  EXPECT_TRUE(refuses("eval .. --actions master", "policy.safetensors"));
}

TEST_F(Program, EvalScoresTheBaselines) {
  EXPECT_GT(run("eval handcrafted --dialogues 100 --json").number("success"), 0.9);
  EXPECT_LT(run("eval random --dialogues 100 --json").number("reward"), 0);
}

TEST_F(Program, EvalRefusesADamagedPolicy) {
  train("--seeds 2 --out run");
  train("--hidden 5 --out other");
  const std::string path = "run/seed-1/policy.safetensors";
  const std::string whole = read(path);
  const std::string not_finite = whole.substr(0, whole.size() - 4) + "\xff\xff\xff\xff";
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 1), not_finite,
                                     read("other/seed-0/policy.safetensors")}) {
    write(path, damaged);
    EXPECT_TRUE(refuses("eval run", path));
  }
  fs::remove(path);
  EXPECT_TRUE(refuses("eval run", path));
  fs::remove_all("other/seed-0");
  EXPECT_TRUE(refuses("eval other", "no seed-S"));
}

TEST_F(Program, ADomainFileIsFoundFromAnywhere) {
  const fs::path source = fs::path(ACERLAB_SHARED_DIR) / "pydial";
  if (!fs::exists(source)) GTEST_SKIP() << "needs " << source;
  const fs::path folder = "it's \"my\" \\ café";
  fs::create_directory(folder);
  for (const char* name : {"CamRestaurants-rules.json", "CamRestaurants-dbase.db"})
    fs::copy(source / name, folder);
  write(folder / "run.toml", "domain = 'CamRestaurants-rules.json'");
  train("--config it*/run.toml --out run");
  fs::current_path("run");
  EXPECT_TRUE(holds(run("eval . --dialogues 2").err, "CamRestaurants"));
}

TEST_F(Program, TheEmulatorTrainsAsTheCpuDoes) {
  write("short.toml", "dialogues = 4\neval_dialogues = 2\nhidden = [20, 9]\nweight_deviation = 0.1");
  const Finished emulated =
      shell(program("acerlab-emulated") + " train --config short.toml --device cuda --out gpu --json");
  ASSERT_EQ(emulated.code, 0) << emulated.err;
  EXPECT_EQ(emulated.field("device"), "\"cuda:0\"");
  EXPECT_TRUE(holds(emulated.err, "agrees with the CPU"));
  EXPECT_EQ(run("train --config short.toml --device cpu --out cpu --json").field("seeds"),
            emulated.field("seeds"));
  run("train --config short.toml --stop-after 0 --out untrained");

  // A weight moves by up to the learning rate, 0.001, in each update. They agree to 1% of one such move.
  EXPECT_TRUE(near(weights("gpu/seed-0"), weights("cpu/seed-0"), 1e-5));
  EXPECT_FALSE(near(weights("gpu/seed-0"), weights("untrained/seed-0"), 2e-3));
}

}  // namespace
}  // namespace acerlab::test
