// Worlds are compiled with this file on a user's machine (worlds/plugin.cpp), so it uses no library but
// CUDA's.
#include "kernels/cuda/launch.cuh"

#include <mutex>
#include <string>

#include "kernels/cuda/runtime.h"
#include "kernels/probe.h"

namespace acerlab::kernels::cuda {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that a later check does not report it again
  throw Fault(std::string("CUDA failed while ") + what + ": " + cudaGetErrorString(status));
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "asking for the GPU's limits");
  return value;
}

Limits limits(Stream stream) {
  const auto bytes = [&](cudaDeviceAttr which) {
    return static_cast<std::size_t>(attribute(which, stream.device));
  };
  return {attribute(cudaDevAttrMultiProcessorCount, stream.device),
          bytes(cudaDevAttrMaxSharedMemoryPerBlockOptin), bytes(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          bytes(cudaDevAttrReservedSharedMemoryPerBlock)};
}

int compiled_for(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion;
}

// The limit is never lowered, since a CUDA graph may hold an earlier, larger launch of the same kernel.
void allow_shared(const void* kernel, std::size_t bytes) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  if (bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
        ("asking for " + std::to_string(bytes) + " bytes of shared memory a block").c_str());
}

void announce(Stream stream, const Grid& grid, const void* kernel) {
  Observer* const observer = Observer::current();
  if (observer == nullptr) return;
  const auto count = [](dim3 size) { return static_cast<int>(size.x * size.y * size.z); };
  const int threads = count(grid.threads);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "asking for a kernel's registers");
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, grid.shared_bytes),
        "asking for a kernel's occupancy");
  const double most = attribute(cudaDevAttrMaxThreadsPerMultiProcessor, stream.device);
  observer->launched({count(grid.blocks), threads, attributes.numRegs,
                      attributes.sharedSizeBytes + grid.shared_bytes,
                      resident * round_up(threads, kWarp) / most});
}

}  // namespace acerlab::kernels::cuda
