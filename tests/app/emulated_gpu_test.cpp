// Whole runs of the program whose GPU is the emulator.
#include <fmt/core.h>

#include "engine/safetensors.h"
#include "tests/app/program.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

// Every action in training is random, so a near tie between two logits cannot part the devices there.
constexpr const char* kShortRun =
    "train --dialogues 4 --eval-every 2 --eval-dialogues 3 --hidden 12,8 --weight-deviation 0.3 "
    "--batch-dialogues 3 "
    "--replay-dialogues 4 --epsilon-start 1 --epsilon-end 1 --json ";

TEST_F(Program, OnTheEmulatorBothSetsOfKernelsScoreAsTheCpuDoes) {
  const std::string flags = std::string(kShortRun) + "--seeds 3 --batch-dialogues 64 --replay-dialogues 64 ";
  run(flags + "--out cpu");
  for (const std::string kernels : {"tuned", "plain"}) {
    const Finished trained = shell(fmt::format("{0} {1} --device cuda --kernels {2} --out {2}",
                                               program("acerlab-emulated"), flags, kernels));
    EXPECT_EQ(trained.field("kernels"), '"' + kernels + '"');
    EXPECT_TRUE(holds(trained.err, kernels + " kernels"));
    EXPECT_EQ(read(kernels + "/metrics.csv"), read("cpu/metrics.csv"));
  }
  EXPECT_TRUE(refuses("train --kernels fast", "tuned or plain"));
}

TEST_F(Program, OnTheEmulatorCublasServesEachStream) {
  const std::string flags =
      "train --algo dqn --actions summary --seeds 2 --dialogues 2 --eval-dialogues 2 --hidden 6 "
      "--batch-dialogues 2 --out ";
  run(flags + "cpu");
  EXPECT_EQ(shell(fmt::format("{} {} gpu --device cuda", program("acerlab-emulated"), flags)).code, 0);
  EXPECT_EQ(read("gpu/metrics.csv"), read("cpu/metrics.csv"));
}

TEST_F(Program, OnTheEmulatorACheckpointWrittenBesideTheTrainingResumesToTheSameBits) {
  const std::string train =
      fmt::format("{} {} --seeds 2 --dialogues 60 --device cuda ", program("acerlab-emulated"), kShortRun);
  ASSERT_EQ(shell(train + "--out whole").code, 0);
  shell(fmt::format("{} --checkpoint-seconds 0 --out parts & {}; kill -KILL $!; wait", train,
                    until_exists("parts/seed-1/checkpoint.safetensors")));
  ASSERT_FALSE(std::filesystem::exists("parts/seed-0/result.json"));
  ASSERT_EQ(shell(program("acerlab-emulated") + " train --resume parts").code, 0);
  EXPECT_EQ(files("parts"), files("whole"));
}

/// The README's first command, with few dialogues.
constexpr const char* kMainJob =
    "train --preset general --seeds 3 --dialogues 4 --eval-every 2 --eval-dialogues 2 --batch-dialogues 3 "
    "--json ";

TEST_F(Program, TheMainJobHasNoRacesAgreesWithTheCpuAndResumesToTheSameBits) {
  const auto on_gpu = [&](const std::string& flags) {
    const Finished trained = shell(fmt::format("{} {} --device cuda", program("acerlab-checked"), flags));
    EXPECT_EQ(trained.code, 0) << trained.err;
    return trained;
  };
  const std::string job = kMainJob + std::string("--replay-dialogues 1024 ");
  run(job + "--out cpu");
  const Finished tuned = on_gpu(job + "--out tuned");
  EXPECT_TRUE(holds(tuned.err, "a persistent block for each seed"));
  EXPECT_EQ(tuned.field("kernels"), "\"tuned\"");
  EXPECT_FALSE(holds(on_gpu(job + "--out plain --kernels plain").err, "persistent"));
  const auto weights = [](const std::string& folder) {
    const ArrayFile file = ArrayFile::read(folder + "/seed-2/policy.safetensors");
    return file.get<float>("mix.weight", file.sizes("mix.weight"));
  };
  for (const std::string other : {"cpu", "plain"}) {
    EXPECT_EQ(read("tuned/metrics.csv"), read(other + "/metrics.csv"));
    // Each of the 8 updates moves a weight by about 3e-3.
    EXPECT_TRUE(near(weights("tuned"), weights(other), 1e-4));
  }

  on_gpu(job + "--out parts --stop-after 3");
  on_gpu("train --resume parts");
  EXPECT_EQ(files("parts"), files("tuned"));
}

// With δ = 0 in the check, rounding alone failed the first on any GPU, and the second where multiply-adds
// fuse.
TEST_F(Program, TheStartUpCheckPassesACorrectGpu) {
  for (const auto& [name, flags] :
       {std::pair{"acerlab-emulated", "--dialogues 64 --dialogues-per-step 64 --seeds 2"},
        {"acerlab-checked", "--dialogues 1 --seeds 3"}}) {
    const Finished checked = shell(fmt::format(
        "{} train --device cuda --eval-dialogues 2 --stop-after 0 --json {}", program(name), flags));
    ASSERT_EQ(checked.code, 0) << checked.err;
    EXPECT_EQ(checked.field("kernels"), "\"tuned\"") << checked.err;
  }
}

TEST_F(Program, AFaultThatKillsTheContextIsFollowedByThePlainKernelsInANewProcess) {
  const auto with_fault_in = [&](const std::string& op) {
    return shell(fmt::format("ACERLAB_EMULATOR_FATAL_OP={0} {1} {2} --device cuda --kernels tuned --out {0}",
                             op, program("acerlab-emulated"), kShortRun));
  };
  const Finished restarted = with_fault_in("play_dialogues");
  ASSERT_EQ(restarted.code, 0) << restarted.err;
  EXPECT_TRUE(holds(restarted.err, "illegal memory access"));
  EXPECT_TRUE(holds(restarted.err, "going on with --kernels plain in a new process"));
  EXPECT_EQ(restarted.field("kernels"), "\"plain\"");

  // Both sets of kernels have this one.
  const Finished failed = with_fault_in("retrace");
  EXPECT_EQ(failed.code, 1);
  EXPECT_TRUE(holds(failed.err, "train with --device cpu"));
}

TEST_F(Program, TheBenchmarkTimesThePersistentKernelBesideTheOps) {
  const auto table = [&](const std::string& kernels) {
    return shell(fmt::format("{} bench --train --preset general --device cuda --dialogues 1 "
                             "--batch-dialogues 1 --seconds 0.001 --kernels {}",
                             program("acerlab-emulated"), kernels))
        .out;
  };
  EXPECT_TRUE(holds(table("tuned"), "the same op by op"));
  const std::string plain = table("plain");
  EXPECT_TRUE(holds(plain, "training: shared"));
  EXPECT_FALSE(holds(plain, "op by op"));
}

TEST_F(Program, AutoTakesTheCpuForAJobThatIsTooSmallForAGpu) {
  const auto heading = [&](const std::string& command) {
    return shell(program("acerlab-emulated") + ' ' + command).err;
  };
  const std::string general = "train --preset general --stop-after 0 --eval-dialogues 1 ";
  EXPECT_TRUE(holds(heading(general + "--out one"), "Device   cpu"));
  EXPECT_TRUE(holds(heading(general + "--seeds 8 --threads 8"), "too little work for a GPU"));
  EXPECT_TRUE(holds(heading(general + "--seeds 8 --threads 1 --replay-dialogues 16"), "Device   cuda:0"));
  heading("train --preset general --stop-after 1 --eval-dialogues 1 --seeds 8 --threads 8 --out stays");
  EXPECT_TRUE(
      holds(heading("train --resume stays --stop-after 2 --threads 1"), "1 thread), where the run began"));
  EXPECT_TRUE(holds(heading("eval one --dialogues 5"), "too little work for a GPU"));
  write("s.toml", "dialogues = 2\neval_dialogues = 1\n");
  EXPECT_TRUE(holds(heading("sweep s.toml"), "too little work for a GPU"));
}

}  // namespace
}  // namespace acerlab::test
