#include "bench/rate.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "bench/setup.h"

namespace acerlab::test {
namespace {

// A sleeping thread stands in for one that waits for a shared core. Load only lowers its share further.
TEST(Rate, ARoundThatWaitsIsReportedAsSharingItsCore) {
  const auto wait = [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  const std::string report = bench::describe_cpu_share(bench::measure({1, wait}, 0).cores);
  EXPECT_NE(report.find("the cores are shared"), std::string::npos) << report;
}

TEST(Rate, AnUndisturbedRoundGetsNoWarning) {
  EXPECT_EQ(bench::describe_cpu_share(0.97), "The CPU time was 97% of the wall time on each core in use.\n");
}

}  // namespace
}  // namespace acerlab::test
