// Whole runs of the program whose GPU is the emulator.
#include <fmt/core.h>

#include "tests/app/program.h"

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
    const Finished trained =
        shell(fmt::format("{0} {1} --kernels {2} --out {2}", program("acerlab-emulated"), flags, kernels));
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
  EXPECT_EQ(shell(fmt::format("{} {} gpu", program("acerlab-emulated"), flags)).code, 0);
  EXPECT_EQ(read("gpu/metrics.csv"), read("cpu/metrics.csv"));
}

TEST_F(Program, OnTheEmulatorACheckpointWrittenBesideTheTrainingResumesToTheSameBits) {
  const std::string train =
      fmt::format("{} {} --seeds 2 --dialogues 60 ", program("acerlab-emulated"), kShortRun);
  ASSERT_EQ(shell(train + "--out whole").code, 0);
  shell(fmt::format("{} --checkpoint-seconds 0 --out parts & {}; kill -KILL $!; wait", train,
                    until_exists("parts/seed-1/checkpoint.safetensors")));
  ASSERT_FALSE(std::filesystem::exists("parts/seed-0/result.json"));
  ASSERT_EQ(shell(program("acerlab-emulated") + " train --resume parts").code, 0);
  EXPECT_EQ(files("parts"), files("whole"));
}

}  // namespace
}  // namespace acerlab::test
