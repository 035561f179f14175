// Work that threads share. ThreadSanitizer runs these tests too.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "engine/files.h"
#include "kernels/cpu/threads.h"
#include "lab/runs/evaluate.h"
#include "lab/runs/hardware.h"
#include "lab/studies/sweep.h"
#include "tests/support/scratch.h"

namespace acerlab::test {
namespace {

class Threads : public ::testing::Test {
 protected:
  static lab::Settings on(int threads, lab::Settings settings) {
    settings.insert({{"threads", threads},
                     {"device", "cpu"},
                     {"dialogues", 8},
                     {"eval-every", 4},
                     {"eval-dialogues", 4},
                     {"checkpoint-seconds", 0}});
    return settings;
  }
  static std::string policy_in(const std::filesystem::path& run, int seed) {
    const std::string bytes = read_whole(lab::RunFolder(run).policy(seed));
    EXPECT_FALSE(bytes.empty());
    return bytes;
  }

 private:
  Scratch scratch_;
};

TEST_F(Threads, SeedsTrainAndAreTestedSideBySideToTheSameBits) {
  for (const lab::Settings& settings :
       std::vector<lab::Settings>{{{"seeds", 3}, {"hidden", 8}, {"pretrain", 2}, {"pretrain-updates", 2}},
                                  {{"seeds", 3}, {"preset", "general"}},
                                  {{"seeds", 3}, {"algo", "gptd"}}}) {
    const lab::Run serial = lab::train(on(1, settings)), parallel = lab::train(on(3, settings));
    EXPECT_EQ(policy_in(parallel.folder, 2), policy_in(serial.folder, 2));
    EXPECT_EQ(lab::evaluate(parallel.folder, {{"threads", 3}, {"dialogues", 4}}).mean().reward,
              lab::mean(serial.snapshots.at(8)).reward);
  }
}

TEST_F(Threads, OneLearnersWideProductsAreSharedToTheSameBits) {
  const lab::Settings settings{
      {"hidden", {768, 768}}, {"dialogues", 4}, {"dialogues-per-step", 4}, {"eval-dialogues", 1}};
  EXPECT_EQ(policy_in(lab::train(on(2, settings)).folder, 0),
            policy_in(lab::train(on(1, settings)).folder, 0));
}

TEST_F(Threads, AStudysWorkersShareOneTask) {
  write_whole("study.toml", "hidden = 4\nseeds = 2\n[grid]\ntruncation = [1, 5]\n");
  for (const int threads : {1, 3}) lab::sweep("study.toml", on(threads, {{"out", std::to_string(threads)}}));
  EXPECT_EQ(policy_in("3/truncation-5", 1), policy_in("1/truncation-5", 1));
}

TEST_F(Threads, CallersMayTrainAtOnce) {
  const auto train = [](const char* out) { lab::train(on(2, {{"seeds", 2}, {"hidden", 8}, {"out", out}})); };
  std::thread other(train, "other");
  train("own");
  other.join();
  EXPECT_EQ(policy_in("other", 1), policy_in("own", 1));
}

#ifdef __SANITIZE_THREAD__
TEST_F(Threads, TheSanitizerReportsARaceBetweenJobs) {
  if (lab::own_cores().size() < 2) GTEST_SKIP() << "the two jobs need a core each";
  // The jobs take turns, as writes at the same instant can escape the sanitizer. A relaxed atomic orders
  // nothing.
  std::atomic<int> turn = 0;
  std::int64_t unguarded = 0;  // the sanitizer keeps four accesses to each 8 bytes, so `turn` must lie apart
  const auto write_in_turn = [&](int job) {
    while (turn.load(std::memory_order_relaxed) < job) std::this_thread::yield();
    unguarded = job;
    turn.fetch_add(1, std::memory_order_relaxed);
    while (turn.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(kernels::cpu::parallel_for(2, 2, write_in_turn), "data race");
}
#endif

}  // namespace
}  // namespace acerlab::test
