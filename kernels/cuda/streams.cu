// The part of runtime.h that hands out streams and memory.
#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"

namespace acerlab::kernels::cuda {
namespace {

/// Streams last as long as the process, as do the cuBLAS handles that are bound to them.
struct Streams {
  static Streams& all() {
    static auto* streams = new Streams;  // never destroyed, since static tensors may outlive it
    return *streams;
  }

  std::mutex mutex;
  std::map<int, void*> main;                            // by device
  std::map<int, cudaMemPool_t> pools;                   // by device
  std::multimap<std::pair<int, Priority>, void*> idle;  // streams that are free to be leased again
  std::map<void*, std::recursive_mutex> holds;
};

void* new_stream(unsigned flags, Priority priority) {
  int lowest = 0, highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "asking for the priorities of streams");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, flags, priority == Priority::kBackground ? lowest : highest),
        "making a stream");
  return stream;
}

/// A private pool caches freed memory without changing how other libraries in the process allocate.
cudaMemPool_t pool_of(int device) {
  Streams& streams = Streams::all();
  const std::scoped_lock lock(streams.mutex);
  cudaMemPool_t& pool = streams.pools[device];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
  std::uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "setting up a memory pool");
  return pool;
}

// Errors are ignored: these calls fail only at process exit, or after a fault that the next call reports.
void end_lease(Stream stream, Priority priority, cudaMemPool_t pool) noexcept {
  if (cudaSetDevice(stream.device) == cudaSuccess && cudaStreamSynchronize(native(stream)) == cudaSuccess)
    cudaMemPoolTrimTo(pool, 0);
  Streams& streams = Streams::all();
  const std::scoped_lock lock(streams.mutex);
  streams.idle.emplace(std::pair(stream.device, priority), stream.handle);
}

}  // namespace

// The main stream is a blocking one, so CUDA orders its work with that of the default stream. PyTorch and
// CuPy work there, and can therefore share a tensor with us and never wait.
Stream use(int device) {
  check(cudaSetDevice(device), "choosing the GPU");
  Streams& streams = Streams::all();
  const std::scoped_lock lock(streams.mutex);
  void*& handle = streams.main[device];
  if (handle == nullptr) handle = new_stream(cudaStreamDefault, Priority::kNormal);
  return {handle, device};
}

std::shared_ptr<void> lease_stream(int device, Priority priority) {
  use(device);
  cudaMemPool_t pool = pool_of(device);
  Streams& streams = Streams::all();
  const std::scoped_lock lock(streams.mutex);
  const auto idle = streams.idle.extract({device, priority});
  return {idle ? idle.mapped() : new_stream(cudaStreamNonBlocking, priority), [=](void* ended) {
            end_lease({ended, device}, priority, pool);
          }};
}

std::unique_lock<std::recursive_mutex> lock_stream(Stream stream) {
  Streams& streams = Streams::all();
  std::unique_lock lock(streams.mutex);
  std::recursive_mutex& own = streams.holds[stream.handle];
  lock.unlock();
  return std::unique_lock(own);
}

std::size_t free_bytes(int device) {
  synchronize(use(device));
  check(cudaMemPoolTrimTo(pool_of(device), 0), "returning unused memory");
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the GPU's free memory");
  return free;
}

void* allocate(Stream stream, std::size_t bytes) {
  cudaMemPool_t pool = pool_of(stream.device);
  const auto held = lock_stream(stream);
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool, native(stream));
  if (status != cudaSuccess) check(status, fmt::format("allocating {} bytes", bytes).c_str());
  return memory;
}

// Errors are ignored, for the same reason as in `end_lease`.
void release(Stream stream, void* memory) noexcept {
  const auto held = lock_stream(stream);
  if (cudaSetDevice(stream.device) == cudaSuccess) cudaFreeAsync(memory, native(stream));
}

}  // namespace acerlab::kernels::cuda
