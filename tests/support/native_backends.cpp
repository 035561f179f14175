#include <hwy/targets.h>

#include "tests/support/backend.h"

namespace acerlab::test {

std::vector<Backend> backends() {
  std::vector<Backend> all;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    const auto select = [target](bool chosen) {
      hwy::SetSupportedTargetsForTest(chosen ? target : 0);
      hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    };
    all.push_back({std::string("cpu_") + hwy::TargetName(target), false, select});
  }
  all.push_back({"gpu", true, [](bool /*chosen*/) {}});
  all.push_back({"gpu_plain", true, [](bool /*chosen*/) {}, Kernels::kPlain});
  return all;
}

std::optional<emulator::Counters> emulator_counters() { return std::nullopt; }

}  // namespace acerlab::test
