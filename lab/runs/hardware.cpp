#include "lab/runs/hardware.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "engine/cgroup.h"
#include "lab/settings/config.h"
#include "rl/algorithm.h"

namespace acerlab::lab {
namespace {

constexpr std::string_view kNumberedGpu = "cuda:";

/// Returns one thread per core, or fewer if a cgroup limits the CPU time.
int default_threads() {
  return static_cast<int>(
      std::min(static_cast<double>(own_cores().size()), std::ceil(cgroup_limits().cores)));
}

}  // namespace

std::vector<int> own_cores() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;  // fails above CPU_SETSIZE cores
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!known || CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

std::string name_of(Kernels kernels) { return kernels == Kernels::kTuned ? "tuned" : "plain"; }

Hardware Hardware::choose(const Config& config, int first_gpu, const ExpectedTime& expected) {
  const std::string& device = config.device;
  Hardware hardware{Device::cpu(), config.threads.value_or(default_threads()), "as asked"};
  if (rl::algorithm_named(config.training.algorithm).runs_on_host())
    hardware.reason = fmt::format("since {} runs nowhere else", config.training.algorithm);
  if (device == "cpu") return hardware;

  std::string unsupported_reason = Device::why_no_cuda();
  const int gpus = Device::gpus();
  if (const double on_cpu = expected.on_cpu(hardware.threads);
      device == "auto" && gpus > 0 && on_cpu < expected.on_gpu) {
    hardware.reason = fmt::format(
        "since this is too little work for a GPU: roughly {:.1f} s here and {:.1f} s with --device cuda",
        std::max(on_cpu, 0.1), expected.on_gpu);
    return hardware;
  }
  for (int i = 0; i < gpus; ++i) {
    const bool named = device.starts_with(kNumberedGpu);
    const Device gpu =
        Device::cuda(named ? std::stoi(device.substr(kNumberedGpu.size())) : (first_gpu + i) % gpus);
    if (unsupported_reason = gpu.unsupported_reason(); !unsupported_reason.empty()) continue;
    hardware.device = gpu.with_kernels(config.kernels);
    if (device == "auto") hardware.reason = "the first GPU";
    return hardware;
  }
  if (device != "auto") throw InputError("no GPU can be used: {}; give --device cpu", unsupported_reason);
  hardware.reason = "since no GPU can be used: " + unsupported_reason;
  return hardware;
}

void Hardware::warn_of_driver_compile(const Callbacks& callbacks) const {
  if (!device.is_cuda() || !kernels::cuda::is_compiled_by_driver(device.index())) return;
  callbacks.announce(
      "Note", fmt::format("this build has no machine code for the {}, so its driver compiles the kernels at "
                          "their first use, which takes some minutes; to avoid that, build on this machine "
                          "with an nvcc that knows the card",
                          device.hardware()));
}

std::string Hardware::model() const {
  return device.hardware() + ", " +
         (device.is_cuda() ? name_of(device.kernels()) + " kernels" : counted(threads, "thread"));
}

std::string Hardware::text() const { return fmt::format("{} ({}), {}", device.name(), model(), reason); }

void explain(const kernels::cuda::Fault& fault, const std::string& step, Device device) {
  const bool tuned = device.kernels() == Kernels::kTuned;
  throw std::runtime_error(
      fmt::format("in {}, {}; {}", step, fault.what(),
                  tuned ? "try --kernels plain" : "that was with --kernels plain, so try --device cpu"));
}

}  // namespace acerlab::lab
