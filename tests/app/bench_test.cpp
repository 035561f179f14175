#include <gtest/gtest.h>

#include "bench/agreement.h"
#include "tests/app/program.h"

namespace acerlab::test {
namespace {

class Bench : public Program {
 protected:
  void SetUp() override {
    const std::string workload = read(project() / "tests/bench/cases/slots-parameter.safetensors");
    expected_ = ArrayFile::read(project() / "tests/bench/cases/slots-parameter.result.safetensors");
    write("work", workload);
  }

  bool is_right(const std::string& result) const {
    const auto errors =
        bench::errors(bench::Workload::from(ArrayFile::read("work")), expected_, ArrayFile::read(result));
    return std::ranges::all_of(errors, &bench::Error::allowed);
  }

 private:
  ArrayFile expected_;
};

constexpr const char* kTiny = " --hidden 8 --batch-dialogues 2 --seconds 0.001 --json";

TEST_F(Bench, SavesTheResultOnEitherDeviceAndTimesOnlyWhenAsked) {
  EXPECT_EQ(run("bench --workload work --save-result a --seconds 0 --json").field("updates_per_second"),
            "null");
  EXPECT_TRUE(is_right("a"));
  const Finished timed = shell(program("acerlab-emulated") +
                               " bench --workload work --save-result b --device cuda --seconds 0.001 --json");
  EXPECT_TRUE(is_right("b"));
  EXPECT_GT(timed.number("updates_per_second"), 0);
  EXPECT_TRUE(holds(timed.err, "of the fused update on the CPU"));
  EXPECT_TRUE(holds(timed.err, "mean nothing"));
}

TEST_F(Bench, AnAnswerThatFailsItsCheckIsNotTimed) {
  ArrayFile file = ArrayFile::read("work");
  file.metadata["reward_scale"] = "1e38";
  file.write("overflows");
  const Finished finished = shell(program() + " bench --workload overflows --json");
  EXPECT_EQ(finished.code, 1);
  EXPECT_EQ(finished.out, "");
  EXPECT_TRUE(holds(finished.err, "nothing was timed"));
}

TEST_F(Bench, ItsOwnWorkloadCanBeSavedAndComparedWith) {
  const Finished first = run(std::string("bench --save-workload own --save-result a --learners 3") + kTiny);
  write("before.json", "\xEF\xBB\xBF" + first.out + "\r\n");
  const Finished second =
      run("bench --workload own --save-result b --learners 3 --baseline before.json --seconds 0.001 --json");
  EXPECT_EQ(read("a"), read("b"));
  EXPECT_DOUBLE_EQ(second.number("cases/0/baseline_ratio"),
                   second.number("updates_per_second") / first.number("updates_per_second"));
  EXPECT_TRUE(holds(run("bench --workload work --baseline before.json --seconds 0.001").out, "not in it"));
}

TEST_F(Bench, TimesTrainingAndItsScaling) {
  const Finished trained = run(std::string("bench --train --learners 3 --dialogues 10") + kTiny);
  EXPECT_DOUBLE_EQ(trained.number("dialogues_per_second") * trained.number("run_seconds"), 30);
  EXPECT_GT(trained.number("handcrafted_per_second"), 0);
  const Finished scaled = run(std::string("bench --scaling --threads 2 --dialogues 10") + kTiny);
  for (const std::string name : {"memory", "threads", "copies", "batch", "learners", "dialogues"}) {
    EXPECT_DOUBLE_EQ(scaled.number(name + "_ratio"),
                     scaled.number(name + "_to") / scaled.number(name + "_from"));
  }
  EXPECT_LT(scaled.number("memory_ratio"), 1.1);
}

TEST_F(Bench, ProfilesAnUpdateAndATrainingStep) {
  const Finished both = run(std::string("profile --warm-up 4 --steps 2 --out seen") + kTiny);
  EXPECT_GT(both.number("flops_per_second"), 0);
  EXPECT_TRUE(holds(both.field("update/1/path"), "step/sample"));
  EXPECT_TRUE(holds(both.field("training/1/path"), "step/play"));
  const Finished trace{0, read("seen/training-trace.json")};
  EXPECT_TRUE(holds(trace.field("traceEvents/2/name"), "play"));
  EXPECT_TRUE(holds(read("seen/update-roofline.svg"), "update: sparse layer"));

  const Finished gpu =
      shell(program("acerlab-emulated") + " profile --workload work --device cuda --steps 1 --seconds 0");
  EXPECT_TRUE(holds(gpu.out, "regs"));
  EXPECT_TRUE(holds(gpu.out, "all gradients"));
  EXPECT_TRUE(holds(gpu.err, "mean nothing"));
}

TEST_F(Bench, RefusesBadUsage) {
  write("cut", read("work").substr(0, 3000));
  write("other.json", R"({"cases": [{"name": 1}]})");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"bench --workload absent", "absent"},
      {"bench --workload cut --save-result a", "cut"},
      {"bench --workload work --hidden 8", "--hidden does not go with --workload"},
      {"bench --workload work --train", "--train does not go with --workload"},
      {"bench --workload work --save-result ./work", "no other flag names"},
      {"bench --workload work --save-result absent/a", "a folder that exists"},
      {"bench --workload work --save-result .", "a folder that exists"},
      {"bench --workload work --learners 0", "--learners"},
      {"bench --workload work --seconds -1", "--seconds"},
      {"bench --workload work --device cuda", "no GPU"},
      {"bench --seconds 0", "--seconds"},
      {"bench --dialogues 10", "--train"},
      {"bench --baseline absent.json", "cannot read"},
      {"bench --baseline other.json", "holds no rates"},
      {"bench --baseline work", "holds no rates"},
      {"profile --workload cut", "cut"},
      {"profile --workload work --out work/a", "--out"},
      {"profile --steps 0", "--steps"}};
  for (const auto& [arguments, words] : cases) EXPECT_TRUE(refuses(arguments, words));
}

}  // namespace
}  // namespace acerlab::test
