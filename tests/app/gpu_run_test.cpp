// Whole runs on a GPU.
#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <mutex>

#include "app/course.h"
#include "tests/app/faulty_gpu.h"
#include "tests/app/program.h"
#include "tests/support/backend.h"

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

class GpuRun : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!is_main_gpu()) GTEST_SKIP() << "only for a GPU's tuned kernels";
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// Four dialogues, with a snapshot after every two and no start-up check.
  void train(const rl::Environment& environment) const {
    app::Arguments flags;
    for (const auto& [name, text] : std::map<std::string, std::string>{{"device", "cuda"},
                                                                       {"dialogues", "4"},
                                                                       {"eval-every", "2"},
                                                                       {"eval-dialogues", "1"},
                                                                       {"hidden", "4"},
                                                                       {"batch-dialogues", "1"},
                                                                       {"no-graph", "true"},
                                                                       {"out", folder_}}) {
      flags[name] = {name, text};
    }
    std::filesystem::remove_all(folder_);
    app::carry_out(app::Plan(flags),
                   {environment, "", "", [](Device device, app::RunSize /*size*/) { return device; },
                    [](const auto&... /*run*/) { return app::Report(); }});
  }

  Listener listener;

 private:
  std::string folder_ = fmt::format("{}acerlab-gpu-run-{}", ::testing::TempDir(), getpid());
};
INSTANTIATE_TEST_SUITE_P(, GpuRun, ::testing::ValuesIn(backends()), ::testing::PrintToStringParamName());

TEST_P(GpuRun, TrainingGoesOnWhileASnapshotIsEvaluated) {
  std::mutex mutex;
  std::condition_variable changed;
  int trained = 0;
  bool overtaken = true;
  // An evaluation starts only when all the training has been launched, which it could not be if it waited.
  train(FaultyRollouts([&](const kernels::Rollout& rollout) {
    std::unique_lock lock(mutex);
    if (rollout.purpose == rl::Purpose::kTraining) ++trained;
    changed.notify_all();
    if (rollout.purpose == rl::Purpose::kEvaluation)
      overtaken &= changed.wait_for(lock, std::chrono::minutes(1), [&] { return trained == 4; });
  }));
  EXPECT_TRUE(overtaken);
  EXPECT_EQ(listener.snapshots, (std::vector{2, 4}));
}

TEST_P(GpuRun, AFaultNamesItsStepAndThePlainKernels) {
  if (!emulator_counters()) GTEST_SKIP() << "a real GPU would not recover";
  for (const auto& [purpose, step] : {std::pair{rl::Purpose::kTraining, "in training on dialogues 1 to 1"},
                                      {rl::Purpose::kEvaluation, "in the snapshot after 2 dialogues"}}) {
    kernels::Score on_host{};
    try {
      train(FaultyRollouts([&, wrong_in = purpose](kernels::Rollout& rollout) {
        if (rollout.purpose == wrong_in) rollout.scores.data = &on_host;
      }));
      ADD_FAILURE() << "nothing failed " << step;
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(holds(error.what(), step));
      EXPECT_TRUE(holds(error.what(), "CUDA failed"));
      EXPECT_TRUE(holds(error.what(), "try --kernels plain"));
    }
  }
}

}  // namespace
}  // namespace acerlab::test
