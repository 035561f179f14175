// Whole runs on a GPU.
#include <condition_variable>
#include <mutex>

#include "engine/files.h"
#include "lab/runs/plan.h"
#include "lab/studies/sweep.h"
#include "lab/tasks/dialogues.h"
#include "tests/lab/faulty_gpu.h"
#include "tests/support/backend.h"
#include "tests/support/scratch.h"

namespace acerlab::test {
namespace {

/// Trains on another environment than the sound simulator, which the start-up check plays.
struct WithOwnEnvironment : lab::DialogueTask {
  WithOwnEnvironment(const lab::Config& config, const rl::Environment& own)
      : DialogueTask(config), own(own) {}
  const rl::Environment& environment() const override { return own; }
  const rl::Environment& reproducible_environment() const override { return simulator; }

  const rl::Environment& own;
};

class GpuRun : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!is_main_gpu()) GTEST_SKIP() << "only for a GPU's tuned kernels";
  }

  /// Four dialogues, with a snapshot after every two.
  static lab::Run train(const rl::Environment& environment) {
    const Scratch scratch;
    const lab::RunPlan plan({{"device", "cuda"},
                             {"dialogues", 4},
                             {"eval-every", 2},
                             {"eval-dialogues", 1},
                             {"hidden", 4},
                             {"batch-dialogues", 1},
                             {"no-graph", true}});
    return lab::execute_plan(plan, std::make_shared<const WithOwnEnvironment>(plan.config, environment), {});
  }
};
INSTANTIATE_TEST_SUITE_P(, GpuRun, ::testing::ValuesIn(backends()), ::testing::PrintToStringParamName());

TEST_P(GpuRun, TrainingGoesOnWhileASnapshotIsEvaluated) {
  std::mutex mutex;
  std::condition_variable changed;
  int trained = 0;
  bool overtaken = true;
  // An evaluation starts only when all the training has been launched, which it could not be if it waited.
  const lab::Run run = train(FaultyRollouts([&](const kernels::Rollout& rollout) {
    std::unique_lock lock(mutex);
    if (rollout.purpose == rl::Purpose::kTraining) ++trained;
    changed.notify_all();
    if (rollout.purpose == rl::Purpose::kEvaluation)
      overtaken &= changed.wait_for(lock, std::chrono::minutes(1), [&] { return trained == 4; });
  }));
  EXPECT_TRUE(overtaken);
  EXPECT_TRUE(run.snapshots.size() == 2 && run.snapshots.contains(2) && run.snapshots.contains(4));
}

TEST_P(GpuRun, AFaultNamesItsStepAndThePlainKernels) {
  if (!emulator_counters()) GTEST_SKIP() << "a real GPU would not recover";
  for (const auto& [purpose, step] : {std::pair{rl::Purpose::kTraining, "in training on dialogues 1 to 1"},
                                      {rl::Purpose::kEvaluation, "in the snapshot after 2 dialogues"}}) {
    try {
      train(FaultyRollouts([wrong_in = purpose](kernels::Rollout& rollout) {
        if (rollout.purpose == wrong_in) rollout.scores.rows = 0;  // an empty grid cannot be launched
      }));
      ADD_FAILURE() << "nothing failed " << step;
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(holds(error.what(), step));
      EXPECT_TRUE(holds(error.what(), "CUDA failed"));
      EXPECT_TRUE(holds(error.what(), "try --kernels plain"));
    }
  }
}

TEST_P(GpuRun, SeedsThatDoNotFitTrainInSuccessivePopulations) {
  if (emulator::set_card == nullptr) GTEST_SKIP() << "only the emulator can be a small card";
  const Scratch scratch;
  std::string heard;
  const lab::Callbacks callbacks{.log = [&](const std::string& text) { heard += text; }};
  lab::Settings settings{{"preset", "general"},    {"device", "cuda"},    {"seeds", 3},
                         {"dialogues", 2},         {"eval-dialogues", 1}, {"batch-dialogues", 2},
                         {"replay-dialogues", 500}};
  const lab::Run together = lab::train(settings, callbacks);
  EXPECT_FALSE(holds(heard, "one after another"));

  emulator::set_card({.memory_bytes = 50'000'000});
  settings["stop-after"] = 1;
  const lab::Run stopped = lab::train(settings, callbacks);
  EXPECT_TRUE(
      holds(heard, "cuda:0 holds 2 seeds at once, so they train in 2 populations, one after another"));
  const lab::Run apart = lab::train({{"resume", stopped.folder}});
  EXPECT_TRUE(apart.complete);
  for (const char* const file : {"metrics.csv", "seed-0/policy.safetensors", "seed-2/policy.safetensors"})
    EXPECT_EQ(read_whole(apart.folder / file), read_whole(together.folder / file)) << file;

  write_whole("study.toml", "");
  settings.erase("stop-after");
  EXPECT_EQ(lab::sweep("study.toml", settings)->trained, 3);
}

TEST_P(GpuRun, SaysSoBeforeTheDriverCompilesTheKernels) {
  if (emulator::set_card == nullptr) GTEST_SKIP() << "only the emulator can be a new card";
  for (const int architecture : {90, 120}) {
    emulator::set_card({.architecture = architecture});
    std::string heard;
    lab::Hardware::choose({}).warn_of_driver_compile(
        {.log = [&](const std::string& text) { heard += text; }});
    EXPECT_EQ(heard.find("no machine code") != std::string::npos, architecture == 120);
  }
}

}  // namespace
}  // namespace acerlab::test
