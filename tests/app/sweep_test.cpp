// Studies, and acerlab sweep.
#include <fmt/core.h>

#include "lab/studies/populations.h"
#include "rl/policy.h"
#include "tests/app/program.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStudy = R"(
title = "Small"
seeds = 2
dialogues = 6
eval_every = 3
eval_dialogues = 2
actions = "summary"

[grid]
discount = [0.9, 1]

[[variant]]
name = "ACER <b>"
batch_dialogues = 3
grid.hidden = [[6, 4], 5]

[[variant]]
name = "GP"
algo = "gp"
)";

std::vector<std::string> names_in(const lab::Study& study, std::string lab::Variant::*field) {
  std::vector<std::string> names;
  for (const lab::Variant& variant : study.variants) names.push_back(variant.*field);
  return names;
}

TEST_F(Program, AStudyCrossesItsVariantsWithItsGrids) {
  write("s.toml", kStudy);
  const lab::Study study = lab::Study::read("s.toml", {{"seeds", 3}});
  EXPECT_EQ(names_in(study, &lab::Variant::folder),
            (std::vector<std::string>{"acer-b-hidden-6-4-discount-0.9", "acer-b-hidden-6-4-discount-1",
                                      "acer-b-hidden-5-discount-0.9", "acer-b-hidden-5-discount-1",
                                      "gp-discount-0.9", "gp-discount-1"}));
  EXPECT_EQ(study.variants[1].name, "ACER <b>, hidden 6,4, discount 1");
  EXPECT_EQ(study.variants[1].config.training.architecture.hidden, (std::vector{6, 4}));
  EXPECT_EQ(study.variants[4].config.learner_settings().at(2).acer.discount, 0.9F);

  // Variants that differ only in a scalar share populations, and a learner on the host has none.
  const auto sizes = [&](int most) {
    std::vector<std::size_t> found;
    for (const lab::SeedGroup& seeds : lab::populations_of(study, "s", most)) found.push_back(seeds.size());
    return found;
  };
  EXPECT_EQ(sizes(4), (std::vector<std::size_t>{4, 2, 4, 2, 1, 1, 1, 1, 1, 1}));
  EXPECT_EQ(sizes(1), std::vector<std::size_t>(18, 1));
}

TEST_F(Program, ASweepsVariantIsTheRunThatTrainWouldMake) {
  write("s.toml", kStudy);
  const Finished swept = run("sweep s.toml --json");
  EXPECT_EQ(swept.number("trained"), 12);
  for (const std::string variant : {"acer-b-hidden-5-discount-1", "gp-discount-0.9"}) {
    run(fmt::format("train --config runs/s/{0}/config.toml --out {0}", variant));
    shell(fmt::format("rm {}/*/checkpoint.safetensors", variant));  // which a study does not keep
    EXPECT_TRUE(files(variant) == files("runs/s/" + variant));
  }
  EXPECT_EQ(run("eval runs/s/gp-discount-1 --dialogues 2 --json").field("reward"),
            swept.field("variants/5/reward"));
  EXPECT_TRUE(refuses("train --resume runs/s/gp-discount-1", "part of a study"));
}

TEST_F(Program, ASweepVariesTheOwnSettingsOfALearnerOnTheHost) {
  write("s.toml", "algo = 'ktd'\ndialogues = 2\neval_dialogues = 2\n[grid]\nktd_units = [0, 2]");
  EXPECT_EQ(run("sweep s.toml --seeds 1 --json").number("trained"), 2);
}

TEST_F(Program, ARerunSkipsWhatIsFinishedAndTakesMoreSeeds) {
  write("s.toml", kStudy);
  run("sweep s.toml --out grown --threads 1");
  EXPECT_EQ(run("sweep s.toml --out grown --json").number("trained"), 0);
  EXPECT_EQ(run("sweep s.toml --out grown --seeds 3 --json").number("trained"), 6);
  run("sweep s.toml --out whole --seeds 3 --threads 3");
  EXPECT_TRUE(files("grown") == files("whole"));
  EXPECT_TRUE(refuses("sweep s.toml --out grown", "--seeds 3, not 2"));
  EXPECT_TRUE(refuses("sweep s.toml --out grown --seeds 3 --env 2", "--env 1, not 2"));
}

TEST_F(Program, AnEstimateTrainsASeedOfEachVariantAndKeepsIt) {
  write("s.toml", kStudy);
  const std::string estimate = "sweep s.toml --out parts --estimate --json";
  const Finished first = run(estimate);
  EXPECT_EQ(first.number("trained"), 6);
  EXPECT_GT(first.number("seconds_left"), 0);
  EXPECT_TRUE(holds(first.err, "for the other seeds"));
  const Finished last = run(estimate);
  EXPECT_EQ(last.number("trained"), 6);
  EXPECT_EQ(last.number("seconds_left"), 0);
  run("sweep s.toml --out whole");
  EXPECT_TRUE(files("parts") == files("whole"));
}

TEST_F(Program, ASweepFinishesAfterBeingKilledOrStopped) {
  write("s.toml", kStudy);
  const std::string sweep = "sweep s.toml --dialogues 150 --out ";
  run(sweep + "whole");
  const auto at_work_on = [](const std::string& seed) {
    return until_exists("parts/" + seed + "/policy.safetensors");
  };
  const std::string parts = sweep + "parts --checkpoint-seconds 0";
  interrupt(parts, until_exists("parts/.lock"), "KILL");
  interrupt(parts, at_work_on("acer-b-hidden-5-discount-1/seed-0"), "KILL");
  const Finished stopped = interrupt(parts, at_work_on("gp-discount-1/seed-0"), "TERM");
  EXPECT_TRUE(holds(stopped.err, "the same command goes on"));
  EXPECT_LT(run(sweep + "parts --json").number("trained"), 12);
  EXPECT_TRUE(files("parts") == files("whole"));
}

TEST_F(Program, ASweepGivesTheSameFilesUnderMpirun) {
  // With this variable the loader lists a program's libraries.
  if (shell("LD_TRACE_LOADED_OBJECTS=1 " + program() + " | grep libmpi").code != 0)
    GTEST_SKIP() << "this build has no MPI";
  write("s.toml", kStudy);
  const std::string alone = run("sweep s.toml --out alone --json").field("variants");
  const std::string mpirun = "mpirun --allow-run-as-root --oversubscribe -n 2 env " + program();
  const Finished spread = shell(mpirun + " sweep s.toml --out spread --json");
  ASSERT_EQ(spread.code, 0) << spread.err;
  EXPECT_TRUE(holds(spread.err, "the first of 2 ranks"));
  EXPECT_EQ(spread.field("variants"), alone);
  EXPECT_EQ(spread.number("trained"), 12);
  EXPECT_TRUE(files("spread") == files("alone"));

  // The second rank's error is told by the first.
  write("spread/gp-discount-1/seed-1/result.json", "{");
  const Finished failed = shell(mpirun + " sweep s.toml --out spread");
  EXPECT_EQ(failed.code, 2);
  EXPECT_TRUE(holds(failed.err, "result.json is damaged"));
}

TEST_F(Program, ADivergedSeedIsReportedAndTheRestGoOnOnEitherDevice) {
  write("s.toml",
        "dialogues = 4\neval_every = 2\neval_dialogues = 2\nhidden = [20, 9]\nweight_deviation = 0.1\n"
        "grid.learning_rate = [1e30, 0.001]");
  const Finished cpu = run("sweep s.toml --out cpu --json");
  const Finished gpu = shell(program("acerlab-emulated") +
                             " sweep s.toml --out gpu --device cuda --json --checkpoint-seconds 0");
  ASSERT_EQ(gpu.code, 0) << gpu.err;
  EXPECT_TRUE(holds(gpu.err, "2 variants in 1 population"));
  EXPECT_EQ(cpu.field("variants/0/seeds/0/diverged"), "true");
  EXPECT_EQ(cpu.field("variants/1/seeds/0/diverged"), "false");
  EXPECT_EQ(gpu.field("variants"), cpu.field("variants"));
  const auto weights = [](const fs::path& study) {
    return rl::Policy::read(study / "learning-rate-0.001/seed-0/policy.safetensors").weights;
  };
  EXPECT_TRUE(near(weights("gpu"), weights("cpu"), 1e-5));
  EXPECT_TRUE(holds(run("sweep s.toml --out cpu").out, "diverged: seed 0"));
}

TEST_F(Program, ABadStudyIsRefusedBeforeAnythingIsWritten) {
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"[grid]\ntruncaton = [1]", "s.toml:2: there is no setting 'truncaton'; did you mean truncation?"},
      {"[grid]\ntruncation = 1", "a list of values"},
      {"[grid]\ntruncation = []", "a list of values"},
      {"[grid]\nenv = [1, 9]", "s.toml:2: env cannot be"},
      {"env = 2\n[grid]\nenv = [1]", "set beside it too"},
      {"env = 2\n[grid]\nenv = [1]\n[[variant]]\nname = 'a'", "set beside it too"},
      {"[variant]\nname = 'a'", "[[variant]]"},
      {"[[variants]]\nname = 'a'", "no table [variants]"},
      {"[[variant]]\nname = 3", "text in quotes"},
      {"device = 'cpu'", "give --device to sweep"},
      {"test_error_rates = [0.6]", "test_error_rates cannot be"},
      {"truncation = 1\n[grid]\nalgo = ['acer', 'gp']", "not a setting of gp"},
      {"preset = 'tuned'\n[grid]\nalgo = ['acer', 'gp']", "in the variant 'algo gp'"},
      {"actions = 'master'\n[grid]\nalgo = ['acer', 'ktd']", "in the variant 'algo ktd'"},
      {"[grid]\ndomain = ['restaurants', 'absent.csv']", "absent.csv"},
  };
  for (const auto& [text, words] : kCases) {
    write("s.toml", text);
    EXPECT_TRUE(refuses("sweep s.toml", words));
  }
  write("s.toml", "grid.env = [1, 2]");
  EXPECT_TRUE(refuses("sweep s.toml --env 3", "the grid varies env"));
  EXPECT_TRUE(refuses("sweep s.toml --out .", "not empty"));
  EXPECT_TRUE(refuses("report runs", "Python package"));
}

}  // namespace
}  // namespace acerlab::test
