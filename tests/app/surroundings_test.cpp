// Launchers, file systems, GPUs and streams as they are on clusters, and files that once crashed the parsers.
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "engine/cgroup.h"
#include "engine/error.h"
#include "engine/files.h"
#include "lab/runs/train.h"
#include "rl/trainer.h"
#include "sim/domains/restaurants.h"
#include "tests/app/program.h"
#include "tests/emulator/emulator.h"
#include "tests/support/backend.h"

namespace {

thread_local int flock_error = 0;
thread_local std::vector<std::filesystem::path>* synced = nullptr;

}  // namespace

// These stand in for the C library's in this program.
extern "C" int flock(int fd, int operation) noexcept {
  if (flock_error == 0) return static_cast<int>(syscall(SYS_flock, fd, operation));
  errno = flock_error;
  return -1;
}

extern "C" int fsync(int fd) {
  if (synced != nullptr)
    synced->push_back(std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", fd)));
  return static_cast<int>(syscall(SYS_fsync, fd));
}

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSmallStudy = "dialogues = 4\nseeds = 2\neval_dialogues = 2\nhidden = [4]\n";

TEST_F(Program, AFileIsSyncedAndThenItsName) {
  std::vector<fs::path> paths;
  synced = &paths;
  write_whole("file", "text");
  synced = nullptr;
  EXPECT_EQ(paths, (std::vector{temporary_path(fs::current_path() / "file"), fs::current_path()}));
}

TEST_F(Program, AFileSystemWithoutLocksGetsAWarning) {
  for (const int error : {ENOSYS, ENOLCK, EOPNOTSUPP}) {
    flock_error = error;
    std::string heard;
    lab::train({{"dialogues", 1}, {"eval-dialogues", 1}, {"device", "cpu"}},
               {.log = [&](const std::string& text) { heard += text; }});
    EXPECT_TRUE(holds(heard, "cannot be locked"));
  }
  flock_error = 0;
}

TEST_F(Program, TheTightestLimitOfTheCgroupsCounts) {
  const auto put = [](const fs::path& path, const char* text) {
    fs::create_directories(path.parent_path());
    write(path, text);
  };
  put("v2/proc/self/cgroup", "0::/job/step\n");
  put("v2/sys/fs/cgroup/job/memory.max", "4000\n");
  put("v2/sys/fs/cgroup/job/cpu.max", "max 100000\n");
  put("v2/sys/fs/cgroup/job/step/memory.max", "max\n");
  put("v2/sys/fs/cgroup/job/step/cpu.max", "250000 100000\n");
  put("v1/proc/self/cgroup", "5:cpu,cpuacct:/docker/7\n4:memory:/slurm/job\n");
  put("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("v1/sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "4000\n");
  put("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "250000\n");
  put("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  for (const char* const root : {"v1", "v2"}) {
    EXPECT_EQ(cgroup_limits(root).bytes, 4000);
    EXPECT_EQ(cgroup_limits(root).cores, 2.5);
  }
  EXPECT_GT(cgroup_limits("none").bytes, 1e30);
}

TEST_F(Program, TasksOfSlurmThatMpiDoesNotJoinAreRefused) {
  write("s.toml", kSmallStudy);
  const Finished step = shell("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=1 " + program() + " sweep s.toml");
  EXPECT_EQ(step.code, 2);
  EXPECT_TRUE(holds(step.err, "MPI"));
  EXPECT_FALSE(fs::exists("runs"));
  // A batch script is one process, whatever the job has room for.
  EXPECT_EQ(shell("SLURM_NTASKS=4 SLURM_PROCID=0 " + program() + " sweep s.toml").code, 0);
}

TEST_F(Program, TwoSweepsShareOneMpirun) {
  if (shell("LD_TRACE_LOADED_OBJECTS=1 " + program() + " | grep libmpi").code != 0)
    GTEST_SKIP() << "this build has no MPI";
  write("s.toml", kSmallStudy);
  run("sweep s.toml --out alone");
  const std::string sweep = "env " + program() + " sweep s.toml --out";
  write("both", fmt::format("{0} a && {0} b", sweep));
  for (const std::string& ranks : {std::string("-n 2 sh both"), std::string("-n 1 sh both"),
                                   fmt::format("-n 2 {0} a : -n 1 {0} b", sweep)}) {
    const Finished both = shell("rm -rf a b; mpirun --allow-run-as-root --oversubscribe " + ranks);
    ASSERT_EQ(both.code, 0) << both.err;
    EXPECT_TRUE(files("a") == files("alone") && files("b") == files("alone")) << ranks;
  }
  if (lab::own_cores().size() == 1) return;
  EXPECT_TRUE(holds(shell(fmt::format("mpirun --allow-run-as-root --bind-to hwthread -n 1 {} c", sweep)).err,
                    "--bind-to none"));
}

TEST_F(Program, VariantsGetShortFoldersOfTheirOwn) {
  std::string study = kSmallStudy;
  const std::string long_name = std::string(59, 'x') + "é" + std::string(300, 'x');
  for (const std::string& name : {long_name + '1', long_name + '2', std::string("a+"), std::string("a-"),
                                  std::string("a-"), std::string("../..")})
    study += fmt::format("[[variant]]\nname = '{}'\n", name);
  write("s.toml", study);
  const Finished swept = run("sweep s.toml --json");
  EXPECT_EQ(swept.number("trained"), 12);
  EXPECT_EQ(swept.field("variants/2/folder"), "\"a\"");
  EXPECT_EQ(swept.field("variants/4/name"), "\"a- (2)\"");
  for (int i = 0; i < 6; ++i) EXPECT_LT(swept.field(fmt::format("variants/{}/folder", i)).size(), 80);
  EXPECT_EQ(run("sweep s.toml --json").number("trained"), 0);
}

TEST_F(Program, DeepNestingIsRefused) {
  for (const std::string part : {"a.", "1.", R"("a,=#\"" . )", "'\\'."}) {
    std::string key;
    for (int i = 0; i < 40'000; ++i) key += part;
    for (const std::string& text : {key + "z = 1", '[' + key + "z]", "x = ['''\n'''', {" + key + "z = 1}]"}) {
      write("deep.toml", text);
      EXPECT_TRUE(refuses("train --config deep.toml", "too many dotted parts"));
    }
  }
  write("dots.toml", "# . . . . . . . . . . it's\nname_column = '. . . . . . . . . . .'\nenv = 9");
  EXPECT_TRUE(refuses("sweep dots.toml", "env cannot be"));
  write("x-rules.json",
        R"({"a":)" + std::string(300'000, '[') + std::string(300'000, ']') + R"(,"b":1,"c":2})");
  EXPECT_TRUE(refuses("domain x-rules.json", "no key"));
}

TEST_F(Program, AClosedStandardErrorLeavesTheTranscriptsClean) {
  run("eval handcrafted --dialogues 2 --transcripts open.jsonl");
  run("eval handcrafted --dialogues 2 --transcripts closed.jsonl 2>&-");
  EXPECT_EQ(read("closed.jsonl"), read("open.jsonl"));
}

TEST_F(Program, AFileThatOverrulesThePresetIsNamed) {
  train("--out run");
  const std::string heading = run("train --config run/config.toml --preset tuned --discount 0.8").err;
  EXPECT_TRUE(
      holds(heading, "run/config.toml overrules --preset tuned in acting, batch-dialogues, entropy-weight"));
  EXPECT_FALSE(holds(run("train --config run/config.toml").err, "overrules"));
}

TEST_F(Program, TrainAndDomainSayWhatTheyAssumedOfATable) {
  write("inns.csv", "name,town,stars\na,x,2\nb,x,NA\nc,y,3\nd,y,2\ne,x,3\nf,y,2\nTotal,-,12\n");
  for (const std::string& said : {run("domain inns.csv").out, train("--domain inns.csv").err}) {
    EXPECT_TRUE(holds(said, "give --label-columns stars"));
    EXPECT_TRUE(holds(said, "give --keep-lines 8"));
  }
  EXPECT_FALSE(
      holds(train("--domain inns.csv --label-columns stars --keep-lines 8 --out run --stop-after 3").err,
            "Assumed"));
  EXPECT_FALSE(holds(run("train --resume run").err, "Assumed"));
}

class SharedGpu : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!is_main_gpu()) GTEST_SKIP() << "only for a GPU";
  }
};
INSTANTIATE_TEST_SUITE_P(, SharedGpu, ::testing::ValuesIn(backends()), ::testing::PrintToStringParamName());

TEST_P(SharedGpu, OneThatTheBuildCannotUseIsPassedOver) {
  if (emulator::set_card == nullptr) GTEST_SKIP() << "only the emulator can be an old card";
  emulator::set_card({.architecture = 61});
  const lab::Hardware chosen = lab::Hardware::choose({});
  EXPECT_THROW(lab::Hardware::choose({.device = "cuda"}), InputError);
  emulator::set_card({});
  EXPECT_FALSE(chosen.device.is_cuda());
  EXPECT_TRUE(holds(chosen.reason, "sm_61"));
}

// The plain kernels put both on the main stream.
TEST_P(SharedGpu, TwoThreadsGetTheBitsThatEachGetsAlone) {
  const sim::Simulator simulator(sim::restaurants(), {.belief = sim::BeliefKind::kSlotFree});
  rl::Settings settings;
  settings.architecture.hidden = {4};
  settings.batch_episodes = settings.replay_episodes = 2;
  const auto weights = [&](std::uint64_t seed, Kernels kernels) {
    rl::Trainer trainer(device().with_kernels(kernels), simulator, settings, {{.seed = seed}}, 1);
    trainer.train(2);
    trainer.evaluate(1);
    return trainer.policies().front().weights;
  };
  for (const Kernels kernels : {Kernels::kPlain, Kernels::kTuned}) {
    std::vector<std::future<std::vector<float>>> together;
    for (const int seed : {0, 1}) together.push_back(std::async(std::launch::async, weights, seed, kernels));
    const std::vector found{together[0].get(), together[1].get()};
    EXPECT_EQ(found, (std::vector{weights(0, kernels), weights(1, kernels)}));
  }
}

}  // namespace
}  // namespace acerlab::test
