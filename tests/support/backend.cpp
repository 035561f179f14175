#include "tests/support/backend.h"

namespace acerlab::test {

void BackendTest::SetUp() {
  if (const std::string reason = GetParam().is_cuda ? Device::why_no_cuda() : ""; !reason.empty()) {
    GTEST_SKIP() << "no GPU: " << reason;
  }
  GetParam().select(true);
}

void BackendTest::TearDown() { GetParam().select(false); }

Device BackendTest::device() { return GetParam().device(); }

std::vector<std::pair<std::string, kernels::KernelUse>> launches_of(const std::function<void()>& work) {
  struct Log : kernels::Observer {
    void begin(const char* name, const void* /*op*/) override { latest = name; }
    void end() override {}
    void launched(const kernels::KernelUse& use) override { launches.emplace_back(latest, use); }

    std::string latest;
    std::vector<std::pair<std::string, kernels::KernelUse>> launches;
  } log;
  const kernels::Observer::Scope scope(&log);
  work();
  return log.launches;
}

}  // namespace acerlab::test
