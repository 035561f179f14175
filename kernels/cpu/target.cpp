#include "kernels/cpu/target.h"

#include <hwy/targets.h>

#include <fstream>

namespace acerlab::kernels::cpu {

std::string hardware() {
  const auto target = hwy::SupportedAndGeneratedTargets().front();
  std::string instructions = target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2) + ", " + instructions;
  }
  return instructions;
}

}  // namespace acerlab::kernels::cpu
