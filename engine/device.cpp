#include "engine/device.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "engine/cgroup.h"
#include "engine/error.h"
#include "engine/recording.h"
#include "kernels/cpu/target.h"
#include "kernels/cuda/runtime.h"

namespace acerlab {

Device Device::cuda(int index) {
  const auto [devices, reason] = kernels::cuda::probe();
  if (devices == 0) throw InputError("no GPU can be used: {}", reason);
  if (index < 0 || index >= devices)
    throw InputError("there is no cuda:{}; the GPUs are numbered 0 to {}", index, devices - 1);
  Device device;
  device.index_ = index;
  return device;
}

int Device::gpus() { return kernels::cuda::probe().devices; }

std::string Device::why_no_cuda() { return kernels::cuda::probe().reason; }

std::string Device::name() const { return is_cuda() ? fmt::format("cuda:{}", index_) : "cpu"; }

std::string Device::hardware() const {
  return is_cuda() ? kernels::cuda::device_name(index_) : kernels::cpu::hardware();
}

std::size_t Device::memory() const {
  if (is_cuda()) return kernels::cuda::free_bytes(index_);
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  auto bytes = static_cast<std::size_t>(std::min(installed, cgroup_limits().bytes));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
  }
  return bytes;
}

std::string Device::unsupported_reason() const {
  return is_cuda() ? kernels::cuda::unsupported_reason(index_) : "";
}

std::string Device::identity() const { return is_cuda() ? kernels::cuda::uuid(index_) : ""; }

Device Device::with_kernels(Kernels choice) const {
  Device device = *this;
  device.kernels_ = choice;
  return device;
}

kernels::Stream Device::stream() const {
  const kernels::Stream main = kernels::cuda::use(index_);
  return {stream_ != nullptr ? stream_ : main.handle, index_, kernels_};
}

void Device::synchronize() const {
  Recording::refuse("synchronize");
  if (is_cuda()) kernels::cuda::synchronize(stream());
}

OwnStream::OwnStream(Device device, Priority priority) : device_(device) {
  if (device.is_cuda()) lease_ = kernels::cuda::lease_stream(device.index(), priority);
  device_.stream_ = lease_.get();
}

}  // namespace acerlab
