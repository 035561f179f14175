#include "tests/support/backend.h"

namespace acerlab::test {

void BackendTest::SetUp() {
  if (const std::string reason = GetParam().is_cuda ? Device::why_no_cuda() : ""; !reason.empty()) {
    GTEST_SKIP() << "no GPU: " << reason;
  }
  GetParam().select(true);
}

void BackendTest::TearDown() { GetParam().select(false); }

Device BackendTest::device() { return GetParam().is_cuda ? Device::cuda() : Device::cpu(); }

}  // namespace acerlab::test
