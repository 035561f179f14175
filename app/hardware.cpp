#include "app/hardware.h"

#include <fmt/core.h>
#include <sched.h>

#include <string_view>

#include "engine/error.h"
#include "rl/algorithm.h"

namespace acerlab::app {
namespace {

constexpr std::string_view kNumberedGpu = "cuda:";

/// Those that the process may run on, which a job scheduler or mpirun can narrow.
int own_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

}  // namespace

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

Hardware Hardware::choose(const std::string& device, std::optional<int> threads, Kernels kernels) {
  Hardware hardware{Device::cpu(), threads.value_or(own_cores()), "as asked"};
  if (device == "cpu") return hardware;

  const std::string obstacle = Device::why_no_cuda();
  if (obstacle.empty()) {
    hardware.device =
        Device::cuda(device.starts_with(kNumberedGpu) ? std::stoi(device.substr(kNumberedGpu.size())) : 0)
            .with_kernels(kernels);
    if (device == "auto") hardware.reason = "the first GPU";
  } else if (device == "auto") {
    hardware.reason = "since no GPU can be used: " + obstacle;
  } else {
    throw InputError(fmt::format("no GPU can be used: {}; give --device cpu", obstacle));
  }
  return hardware;
}

Hardware Hardware::choose(const Arguments& arguments) {
  std::optional<int> threads;
  if (arguments.contains("threads")) threads = arguments.at("threads").number<int>(kThreads);
  return choose(arguments.contains("device") ? read_device(arguments.at("device")) : "auto", threads,
                arguments.contains("kernels") ? read_kernels(arguments.at("kernels")) : Kernels::kTuned);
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
