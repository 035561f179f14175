// The part of runtime.h that hands out streams and memory.
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"

namespace acerlab::kernels::cuda {
namespace {

/// Streams last as long as the process, as do the cuBLAS handles that are bound to them.
struct Streams {
  using Blocks = std::multimap<std::size_t, void*>;  // by size

  static Streams& all() {
    static auto* streams = new Streams;  // never destroyed, since static tensors may outlive it
    return *streams;
  }

  std::mutex mutex;
  std::map<int, void*> main;       // by device
  std::multimap<int, void*> idle;  // by device: those whose lease has ended
  std::map<void*, Blocks> leased;  // each with the memory that it keeps
  std::map<void*, std::recursive_mutex> holds;
};

void* new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return stream;
}

void end_lease(int device, void* handle) {
  Streams& streams = Streams::all();
  std::unique_lock lock(streams.mutex);
  const auto lease = streams.leased.extract(handle);
  streams.idle.emplace(device, handle);
  lock.unlock();
  for (const auto& [bytes, memory] : lease.mapped()) release(device, memory);
}

}  // namespace

Stream use(int device) {
  check(cudaSetDevice(device), "choosing the GPU");
  Streams& streams = Streams::all();
  const std::scoped_lock lock(streams.mutex);
  void*& handle = streams.main[device];
  if (handle == nullptr) handle = new_stream();
  return {handle, device};
}

std::shared_ptr<void> lease_stream(int device) {
  use(device);
  Streams& streams = Streams::all();
  const std::scoped_lock lock(streams.mutex);
  const auto idle = streams.idle.extract(device);
  void* const handle = idle ? idle.mapped() : new_stream();
  streams.leased.try_emplace(handle);
  return {handle, [device](void* ended) { end_lease(device, ended); }};
}

std::unique_lock<std::recursive_mutex> hold(Stream stream) {
  Streams& streams = Streams::all();
  std::unique_lock lock(streams.mutex);
  std::recursive_mutex& own = streams.holds[stream.handle];
  lock.unlock();
  return std::unique_lock(own);
}

void* allocate(int device, std::size_t bytes) {
  use(device);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), fmt::format("allocating {} bytes", bytes).c_str());
  return memory;
}

// These calls fail only after a fault that the next call reports, or while the process exits.
void release(int device, void* memory) noexcept {
  if (cudaSetDevice(device) == cudaSuccess) cudaFree(memory);
}

// A kept block may still be in use by queued work, but what is queued for its new owner comes after that.
void* allocate(Stream stream, std::size_t bytes) {
  Streams& streams = Streams::all();
  std::unique_lock lock(streams.mutex);
  if (const auto lease = streams.leased.find(stream.handle); lease != streams.leased.end()) {
    if (const auto kept = lease->second.extract(bytes)) return kept.mapped();
  }
  lock.unlock();
  return allocate(stream.device, bytes);
}

void release(Stream stream, void* memory, std::size_t bytes) noexcept {
  Streams& streams = Streams::all();
  std::unique_lock lock(streams.mutex);
  if (const auto lease = streams.leased.find(stream.handle); lease != streams.leased.end()) {
    lease->second.emplace(bytes, memory);
    return;
  }
  lock.unlock();
  release(stream.device, memory);
}

}  // namespace acerlab::kernels::cuda
