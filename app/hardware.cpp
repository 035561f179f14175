#include "app/hardware.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "engine/cgroup.h"
#include "engine/error.h"
#include "rl/algorithm.h"

namespace acerlab::app {
namespace {

constexpr std::string_view kNumberedGpu = "cuda:";

/// One a core, unless a cgroup allows less time than that.
int usual_threads() {
  return static_cast<int>(
      std::min(static_cast<double>(own_cores().size()), std::ceil(cgroup_limits().cores)));
}

}  // namespace

std::vector<int> own_cores() {
  cpu_set_t allowed;
  const bool known =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0;  // not on a machine with more than it can hold
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!known || CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

Option device_option() {
  return {"device", "NAME", "auto, cpu or cuda[:N]; auto takes a GPU if there is one", "Hardware"};
}

Option kernels_option() {
  return {"kernels", "NAME", "A GPU's kernels: tuned, or plain for the simple ones", "Hardware"};
}

Option threads_option() { return {"threads", "T", "CPU threads; one a core if not given", "Hardware"}; }

std::string read_device(const Value& value) {
  std::string name = canonical(value.text);
  if (name.starts_with(kNumberedGpu)) {
    const Value index{value.origin + "'s GPU number", name.substr(kNumberedGpu.size())};
    return fmt::format("{}{}", kNumberedGpu, index.number<int>(kNotNegative));
  }
  if (name != "auto" && name != "cpu" && name != "cuda") value.refuse("auto, cpu, cuda or cuda:N");
  return name;
}

Kernels read_kernels(const Value& value) { return static_cast<Kernels>(value.choice({"tuned", "plain"})); }

std::string name_of(Kernels kernels) { return kernels == Kernels::kTuned ? "tuned" : "plain"; }

std::string host_device(const std::string& device, const std::string& algorithm) {
  rl::require_cpu(device.starts_with("cuda"), algorithm);
  return "cpu";
}

Hardware Hardware::choose(const std::string& device, std::optional<int> threads, Kernels kernels,
                          int first_gpu) {
  Hardware hardware{Device::cpu(), threads.value_or(usual_threads()), "as asked"};
  if (device == "cpu") return hardware;

  std::string obstacle = Device::why_no_cuda();
  const int gpus = Device::gpus();
  for (int i = 0; i < gpus; ++i) {
    const bool named = device.starts_with(kNumberedGpu);
    const Device gpu =
        Device::cuda(named ? std::stoi(device.substr(kNumberedGpu.size())) : (first_gpu + i) % gpus);
    if (obstacle = gpu.obstacle(); !obstacle.empty()) continue;
    hardware.device = gpu.with_kernels(kernels);
    if (device == "auto") hardware.reason = "the first GPU";
    return hardware;
  }
  if (device != "auto") throw InputError(fmt::format("no GPU can be used: {}; give --device cpu", obstacle));
  hardware.reason = "since no GPU can be used: " + obstacle;
  return hardware;
}

Hardware Hardware::choose(const Arguments& arguments, int first_gpu) {
  std::optional<int> threads;
  if (arguments.contains("threads")) threads = arguments.at("threads").number<int>(kThreads);
  return choose(arguments.contains("device") ? read_device(arguments.at("device")) : "auto", threads,
                arguments.contains("kernels") ? read_kernels(arguments.at("kernels")) : Kernels::kTuned,
                first_gpu);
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

}  // namespace acerlab::app
