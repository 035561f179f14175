// thrust::cuda::par under the emulator: Thrust's sequential algorithms, let in to device memory.
#pragma once

#include <cuda_runtime.h>
#include <thrust/system/cpp/execution_policy.h>

#include <memory>
#include <mutex>
#include <stdexcept>

#include "tests/emulator/memory.h"
#include "tests/emulator/stream.h"

namespace thrust::cuda {

/// It opens device memory for as long as it lives, so make one for each call.
class OnStream : public thrust::system::cpp::execution_policy<OnStream> {
  struct Turn {
    std::scoped_lock<std::mutex> lock{acerlab::emulator::turn};
    acerlab::emulator::DeviceMemory::Access access;
  };
  std::shared_ptr<Turn> turn_ = std::make_shared<Turn>();
};

struct WithAllocator {
  static OnStream on(cudaStream_t stream) {
    const cudaError_t status = cudaStreamSynchronize(stream);
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
    return {};
  }
};

/// The sequential algorithms keep their workspaces on the host, so the allocator goes unused.
WithAllocator par(const auto& /*allocator*/) { return {}; }

}  // namespace thrust::cuda
